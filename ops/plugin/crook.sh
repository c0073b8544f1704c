#!/bin/sh
# Runs `crook ARGUMENTS...` for the Herdr plugin, from the home folder.

# First the one that the build step chose. A linked plugin has had no build step.
for crook in "$(readlink ops/plugin/crook)" "$(command -v crook)" "$HOME/.local/bin/crook" \
  "$PWD/.venv/bin/crook"; do
  [ -x "$crook" ] && cd && exec "$crook" "$@"
done
echo "crook is not installed. Run \`sh ops/plugin/install-crook.sh ~/.local\` in $PWD." >&2
exit 1
