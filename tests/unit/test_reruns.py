"""Working out, from a screen and a job's processes, what to run again."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crook.actors.adapters.system.prompts import plain_rows, split_prompt, without_suggestions
from crook.actors.observers.shells import reruns
from crook.actors.observers.shells.inspection import Inspection
from crook.actors.observers.shells.programs import runs_tests
from crook.actors.observers.shells.syntax import parse
from crook.actors.observers.shells.typed import Screen, confirmed_line, last_entered
from crook.actors.support.secrets import may_hold_secret

PYTEST = ["/v/bin/python3.11", "/v/bin/pytest"]
PROMPTS = [
    "$",
    "(.venv) me@box:~/shop$",
    "[me@box shop]#",
    "box%",
    "me@box ~/shop (main) [1]>",
    "[50% full] ❯",
    "➜  shop git:(main) ✗",
    " me@box \ue0b0 ~/shop \ue0b0 main \ue0b0",
]


def screen(*rows, columns=80):
    return Screen(rows, columns)


@pytest.mark.parametrize(
    "line",
    [
        *("pytest -x", "/v/bin/python3.12 -W error -m pytest", "python -m unittest", "tox -e py"),
        *("uv run --with rich pytest", "poetry run pytest", "env CI=1 timeout 60 pytest"),
        *("npm test", "npm t", "npm run test:unit", "npm -w web run e2e", "pnpm --filter web test"),
        *("node /x/yarn.js test", "yarn workspace web test", "npx vitest", "npm exec jest"),
        *("node --test", "npx playwright test", "bun test", "deno test", "bundle exec rspec"),
        *(
            "make test",
            "make -C api -j 4 check",
            "make test-fast",
            "go test ./...",
            "./gradlew test",
        ),
        *("cargo +nightly test", "cargo nextest run", "python manage.py test", "./run_tests.sh"),
    ],
)
def test_a_test_runner_is_known_under_its_wrappers(line):
    assert runs_tests(shlex.split(line))


@pytest.mark.parametrize(
    "line",
    [
        *("pip install pytest", "uv add pytest", "npm install jest", "vim test", "test -f x"),
        *("git commit -m test", "make -C test", "make deploy", "go build ./test", "cat pytest"),
        *("npm run build", "cargo new test", "python app.py test", "npm run latest", "cd tests"),
        *("cargo run test", "go run test.go", "cargo clean", "pytest --version", "npx jest -h"),
    ],
)
def test_other_commands_are_not_test_runs(line):
    assert not runs_tests(shlex.split(line))


@pytest.mark.parametrize("prompt", PROMPTS)
def test_the_line_is_found_after_any_prompt_and_before_a_right_hand_one(prompt):
    row = f"{prompt} PORT=1 pytest -k 'a b'"
    for shown in (row, row.ljust(69) + "12:00  [0]"):
        found = confirmed_line(screen(shown, "collected 3"), [[*PYTEST, "-k", "a b"]])
        assert found == "PORT=1 pytest -k 'a b'"


@pytest.mark.parametrize(
    ("line", "processes"),
    [
        ("npm run dev -- --port 1", [["npm run dev --port 1"]]),
        ("npm --prefix web start", [["npm start", "", ""]]),
        ("npm start", [["npm", "", ""]]),
        ("npx vite --host", [["npm exec vite --host"]]),
        ("npm test -- -t 'a b'", [["npm test -t a b"]]),
        ("./bin/serve -p 1", [["node", "/shop/bin/serve", "-p", "1"]]),
        ("yarn dev", [["node", "/x/bin/yarn.js", "dev"]]),
        ("make && env A=1 pytest t/*.py", [[*PYTEST, "t/a.py", "t/b.py"]]),
        ("pytest 2>&1 | tail -3 >log", [PYTEST, ["tail", "-3"]]),
        ("(cd web && npm start)", [["npm start"]]),
    ],
)
def test_processes_confirm_the_line_that_started_them(line, processes):
    assert confirmed_line(screen("$ ls", f"$ {line}", "output"), processes) == line


def test_a_line_that_other_processes_or_a_later_line_contradict_is_not_taken():
    assert confirmed_line(screen("$ pytest -x"), [PYTEST]) == ""
    assert confirmed_line(screen("$ python /suport/a.py"), [["python", "/support/a.py"]]) == ""
    assert confirmed_line(screen("$ npm run dev"), [["npm run build"]]) == ""
    assert confirmed_line(screen("$ A=1 pytest", "ok", "$ t"), [PYTEST]) == ""
    assert confirmed_line(screen("$ A=1 pytest", "^CA=2 pytestst"), [PYTEST]) == ""


def test_a_pasted_line_that_bash_drew_over_its_prompt_is_restored():
    rows = screen("me@box:~/shop$ ls", "^Cme@box:~/shopPORT=3002 npm startrt", "listening")
    assert last_entered(rows, "me@box:~/shop$").text == "PORT=3002 npm start"


def test_what_a_package_manager_echoes_is_no_line():
    rows = screen("$ yarn test", "yarn run v1.22.22", "$ playwright test", "ok")
    assert confirmed_line(rows, [["node", "/x/yarn.js", "test"]]) == "yarn test"
    assert last_entered(rows, "$").text == "yarn test"
    rows = screen("me@box:~$ pnpm dev", "", "> shop@1.0.0 dev", "> next dev")
    assert confirmed_line(rows, [["node", "/x/bin/pnpm", "dev"]]) == "pnpm dev"


def test_vitests_marks_are_not_starships_prompt():
    rows = screen("❯ npm test", " ❯ src/vat.test.js (1 test | 1 failed)", " ❯ src/vat.test.js:2:25")
    assert last_entered(rows, "❯").text == "npm test"


@pytest.mark.parametrize("columns", range(20, 50))
def test_a_wrapped_line_is_joined_at_any_width(columns):
    line = "pytest -k 'one or two' tests/test_a.py --lf"
    row = f"$ {line}"
    rows = [row[at : at + columns].rstrip() for at in range(0, len(row), columns)]
    processes = [[*PYTEST, *shlex.split(line)[1:]]]
    assert confirmed_line(screen(*rows, "collected 3", columns=columns), processes) == line


def test_an_autosuggestion_that_was_left_behind_is_not_part_of_the_line():
    for grey in ("38;2;85;85;85", "90", "38;5;8"):
        shown = (
            f"\x1b[90m$ \x1b[0mmake \x1b[36mtest\x1b[0m\x1b[{grey}m all\x1b[0m\r\n\x1b[90m$\x1b[0m"
        )
        assert plain_rows(without_suggestions(shown)) == ["$ make test", "$"]


def command(line, **inspected):
    job = reruns.SeenJob(group=1, line=line, inspection=Inspection(**inspected))
    return reruns.command_for(job, {1})


@pytest.mark.parametrize(
    ("line", "again"),
    [
        ("cd web && npm run dev", "npm run dev"),
        ("cd a; and cd b; and PORT=1 npm start", "PORT=1 npm start"),
        ("(cd web && npm run dev)", "(cd web && npm run dev)"),
        ("make && pytest -k 'a && cd b'", "make && pytest -k 'a && cd b'"),
    ],
)
def test_a_cd_that_has_had_its_effect_is_dropped(line, again):
    assert command(line) == again


@pytest.mark.parametrize(
    "line", ["make && cd web && pytest", "pytest; cd ..", "pytest &", "pytest 'a", "pytest |", "!!"]
)
def test_a_line_that_would_not_do_the_same_again_gives_a_reason(line):
    assert command(line).reason


def test_with_no_line_the_arguments_serve_only_if_no_variable_may_have_been_typed():
    words = ["pytest", "-k", "a b"]
    assert command("", plain_words=words, variables={1}) == "pytest -k 'a b'"
    assert command("", plain_words=words, variables={1, 2}) == reruns.UNKNOWN_LINE


def test_a_secret_is_never_repeated():
    for line in (
        *("API_KEY=abc npm start", "env db_password='a b' pytest", "serve --auth-token abc"),
        *("DB=postgres://me:pw@db/x npm start", "X=sk_live_4eC39HqLyjWDarjtT1zd npm start"),
    ):
        assert "secret" in command(line).reason
    for line in (
        *("PORT=3001 npm start", 'API_KEY="$KEY" npm start', "NO_AUTH=1 pytest -k key"),
        *("docker run --name mongo -p 27017:27017 mongo", "docker run --name mysql -p80:80 mysql"),
        *("npm run seed:mongo && next dev -p 3001", "make login && mkdir -p out"),
        *("pytest -k login -p no:randomly", "cargo test mongo -p store", "npm run pass:all"),
        "curl http://localhost:3000/users/507f1f77bcf86cd799439011",
    ):
        assert not may_hold_secret(line)


@given(st.text(alphabet="ab $#>()[]'\"\\|&;=!`*\n\x1b0m", max_size=40))
def test_no_row_makes_the_readers_fail(text):
    assert all(one.words for one in parse(text))
    for row in plain_rows(without_suggestions(text)):
        assert "\x1b" not in row
        assert (found := split_prompt(row, 20)) is None or row.startswith(found.prompt)
        assert confirmed_line(screen(row, columns=20), [["npm a"], ["b"]]) in row
