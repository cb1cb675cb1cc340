# Sourced by the scripts beside it: `prepare TARGET` leaves .venv active with TARGET installed.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

prepare() {
  local python=${PYTHON:-python3}
  if [ ! -x "$root/.venv/bin/pip" ]; then
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
      { echo "evomine needs Python 3.11 or later; set PYTHON to one" >&2; exit 1; }
    "$python" -m venv "$root/.venv"
  fi
  export PATH="$root/.venv/bin:$PATH"
  # Only the modules that get imported are compiled, and once, which halves the time to install.
  unset PYTHONDONTWRITEBYTECODE
  echo "Installing into $root/.venv" >&2
  (cd "$root" && pip install --quiet --no-compile --disable-pip-version-check --editable "$1")
}
