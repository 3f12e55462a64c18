#!/bin/sh
# Make .venv with the given Python. Debian ships the part of `venv` that installs pip as a package of its own.
set -eu
python=$1

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
    echo "Sitewarden needs Python 3.11 or later. Name one with: make PYTHON=python3.11" >&2
    exit 1
}
if "$python" -c 'import ensurepip' 2>/dev/null; then
    exec "$python" -m venv .venv
fi
pip=.cache/python3-pip-whl
[ -d $pip ] || sh "$(dirname "$0")/unpack-deb.sh" python3-pip-whl $pip
"$python" -m venv --without-pip .venv
wheel=$(echo $pip/usr/share/python-wheels/pip-*.whl)
.venv/bin/python "$wheel/pip" install --quiet --no-index "$wheel"
