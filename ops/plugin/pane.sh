#!/bin/sh
# Runs `crook ARGUMENTS...` in a pane of the Herdr plugin, and leaves its last words on the screen.
sh ops/plugin/crook.sh "$@"
printf '\nPress Enter to close. '
read -r _
