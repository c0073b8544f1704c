#!/bin/sh
# Runs `crook ARGUMENTS...` in a pane of the Herdr plugin, and leaves its last words on the screen.
checkout=$PWD
cd || exit # In the checkout, the pane would pass for one of the user's projects.
(cd "$checkout" && exec sh ops/plugin/crook.sh "$@")
printf '\nPress Enter to close. '
read -r _
