#!/bin/sh
# Opens one of the Herdr plugin's panes: `open.sh PANE`.
#
# Herdr runs nothing when a plugin has been installed, so its next start offers the set-up pane,
# unless that has been open before or the service is there already.
set -eu
opened=$HERDR_PLUGIN_STATE_DIR/opened-$1
if [ "${HERDR_PLUGIN_EVENT:-}" = startup ]; then
  [ -e "$opened" ] && exit 0
  sh ops/plugin/crook.sh service status | grep -q '^Installed' && exit 0
fi
"$HERDR_BIN_PATH" plugin pane open --plugin crook --entrypoint "$1"
: >"$opened"
