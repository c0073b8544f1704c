"""DeviceRegistry, over a database that can be made read-only."""

from pathlib import Path

import pytest
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.services.devices.codes import LIFETIME, MAX_OPEN, PairingCodes
from crook.actors.services.devices.markers import RevocationMarkers
from crook.actors.services.devices.registry import (
    RETRY_REVOKING_EVERY,
    SAVE_SEEN_EVERY,
    DeviceRegistry,
)

UNWRITABLE = RevocationMarkers(Path("/nonexistent"))


def set_writable(database, writable):
    database.run_now(lambda db: db.execute(f"PRAGMA query_only = {not writable}"))


def works_after_a_restart(database, bearer):
    return DeviceRegistry(database, "admin", UNWRITABLE).identify(bearer.encode()) is not None


@pytest.fixture
async def revoked_unsaved(rig, database):
    registry = rig.start(DeviceRegistry, database, "admin", UNWRITABLE)
    device, bearer = await registry.pair("phone")
    set_writable(database, False)
    with pytest.raises(StorageError, match=r"locked out, .* a restart would let it in again"):
        await registry.revoke(device.id)
    assert (registry.identify(bearer.encode()), registry.credentials()) == (None, {"admin"})
    assert works_after_a_restart(database, bearer)
    return registry, device, bearer


async def test_revoking_again_tries_again_until_it_is_saved(database, revoked_unsaved):
    registry, device, bearer = revoked_unsaved
    with pytest.raises(StorageError):
        await registry.revoke(device.id)
    set_writable(database, True)
    assert await registry.revoke(device.id) == device
    assert not works_after_a_restart(database, bearer)
    assert await registry.revoke(device.id) is None


@pytest.mark.parametrize("crashes", [False, True])
async def test_an_unsaved_revocation_is_saved_by_itself(rig, database, revoked_unsaved, crashes):
    registry, device, bearer = revoked_unsaved
    if crashes:
        await rig.crash(registry)
        await rig.restart(registry)
    await rig.advance(10 * RETRY_REVOKING_EVERY)
    set_writable(database, True)
    await rig.advance(RETRY_REVOKING_EVERY)
    assert not works_after_a_restart(database, bearer)
    assert await registry.revoke(device.id) == device


async def test_an_unsaved_revocation_gets_a_last_try_as_the_registry_stops(
    rig, database, revoked_unsaved
):
    registry, _, bearer = revoked_unsaved
    await rig.settle()
    set_writable(database, True)
    await rig.crash(registry)
    assert not works_after_a_restart(database, bearer)


async def test_a_marker_keeps_it_out_across_a_restart_until_the_database_is_written(
    rig, database, home
):
    markers = RevocationMarkers(home)
    stopped = DeviceRegistry(database, "admin", markers)
    device, bearer = await stopped.pair("phone")
    set_writable(database, False)
    with pytest.raises(StorageError, match=r"has not recorded that\. crook keeps trying"):
        await stopped.revoke(device.id)

    restarted = rig.start(DeviceRegistry, database, "admin", markers)
    assert (restarted.identify(bearer.encode()), restarted.stored()) == (None, [device])
    await rig.settle()
    set_writable(database, True)
    await rig.advance(RETRY_REVOKING_EVERY)
    assert (restarted.stored(), markers.load()) == ([], set())
    assert not works_after_a_restart(database, bearer)


async def test_revoking_cancels_that_devices_work_and_no_others(rig, database):
    registry = rig.start(DeviceRegistry, database, "admin", UNWRITABLE)
    (gone, _), (kept, _) = await registry.pair("gone"), await registry.pair("kept")
    with registry.until_revoked(kept.id) as others:
        rig.nursery.start_soon(registry.revoke, gone.id)
        with registry.until_revoked(gone.id):
            await trio.sleep_forever()
        with registry.until_revoked(gone.id) as late:
            assert late.cancel_called
    assert not others.cancel_called


async def test_when_a_device_was_last_seen_is_saved_even_after_a_failure(rig, database):
    registry = rig.start(DeviceRegistry, database, "admin", UNWRITABLE)
    device, bearer = await registry.pair("phone")
    set_writable(database, False)
    registry.identify(bearer.encode())
    await rig.settle()
    set_writable(database, True)
    await rig.advance(SAVE_SEEN_EVERY)
    assert (
        DeviceRegistry(database, "admin", UNWRITABLE).get(device.id).last_seen == device.last_seen
    )
    assert device.last_seen > device.paired_at


async def test_a_code_expires(autojump_clock):
    codes = PairingCodes()
    first, second = codes.issue(), codes.issue()
    await trio.sleep(LIFETIME - 1)
    assert codes.redeem(f" {first.upper()} ")
    await trio.sleep(2)
    assert codes.redeem(second) is None


async def test_a_device_keeps_its_last_two_codes_and_ends_nobody_elses():
    codes, credentials = PairingCodes(), {"admin", "phone"}
    printed = codes.issue()
    asked = [codes.issue("phone") for _ in range(MAX_OPEN + 1)]
    assert codes.redeem(printed, credentials)
    assert [bool(codes.redeem(code, credentials)) for code in asked[-3:]] == [False, True, True]
