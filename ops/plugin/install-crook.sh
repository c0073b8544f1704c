#!/bin/sh
# The Herdr plugin's build step: `install-crook.sh PREFIX`, run in the checkout.
#
# Herdr moves the checkout once this has run, replaces it at each update and deletes it at the end.
# So crook is copied out of it, to PREFIX/share/crook/venv, with a link in PREFIX/bin. A crook that
# was installed some other way is used as it is. Nothing is started: that is for `crook setup`.
set -eu
venv=$1/share/crook/venv
link=$1/bin/crook

# Herdr shows a build's output only if it fails, so what must be seen goes to the terminal.
tell() { (printf '%s\n' "$*" >/dev/tty) 2>/dev/null || printf '%s\n' "$*"; }
fail() { printf '%s\n' "$*" >&2; exit 1; }

# A Mac's own python3 is too old, and a newer one may be under another name or off PATH.
find_python() (
  PATH=$PATH:/opt/homebrew/bin:/usr/local/bin:$HOME/.local/bin
  for name in python3 python3.14 python3.13 python3.12 python3.11; do
    IFS=:
    for folder in $PATH; do
      "$folder/$name" -Ic 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
      echo "$folder/$name"
      return
    done
  done
  uv python find --system '>=3.11' 2>/dev/null
)

install_crook() {
  tell "Installing crook in $venv. This takes a minute or two."
  if ! "$venv/bin/python" -Im pip --version >/dev/null 2>&1; then # None yet, or its Python is gone.
    python=$(find_python) ||
      fail "crook needs Python 3.11 or newer. Install one, as with \`brew install python\` or \`uv python install\`, and try again."
    rm -rf "$venv"
    "$python" -I ops/bootstrap.py "$venv"
  fi
  "$venv/bin/python" -Im pip install --quiet --constraint requirements/run.txt .
  mkdir -p "${link%/*}"
  ln -sf "$venv/bin/crook" "$link"
}

crook=$(command -v crook) || crook=$link
if [ "$crook" -ef "$venv/bin/crook" ]; then
  install_crook
  tell "A crook that is running stays on its old version until you run set-up again."
elif [ -e "$crook" ]; then
  "$crook" --help | grep -qw setup ||
    fail "$crook is too old to have \`crook setup\`, or does not run. Upgrade or remove it, and try again."
  tell "Using the crook that is installed, $crook."
else
  install_crook
fi
# Herdr's server may have another PATH than this shell.
ln -sf "$crook" ops/plugin/crook
tell "Next, in Herdr: herdr plugin action invoke crook.setup"
tell "Or in any terminal: $crook setup"
