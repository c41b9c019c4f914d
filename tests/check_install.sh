#!/usr/bin/env bash
# Installs Teeter into a new environment outside the checkout, and runs its commands there.
# With no argument it builds a wheel. Otherwise it installs what it is given, such as a git URL.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
away=$(mktemp -d)
trap 'kill ${server:-} 2>/dev/null || true; rm -rf "$away"' EXIT

"${PYTHON:-python3}" -m venv "$away/env"
export PATH=$away/env/bin:$PATH
if [ $# = 0 ]; then
  rm -rf "$checkout/build"  # Setuptools would ship files that are left there.
  pip wheel --quiet --no-deps --wheel-dir "$away" "$checkout"
  set -- "$away"/teeter-*.whl
fi
pip install --quiet --no-compile -c "$checkout/constraints.txt" "$1"

cd "$away"
teeter train jenga --option levels=3 --steps 1 --workers 1 --out run
for game in jenga agnej domino_tower wreck_that_tower; do
  teeter eval $game trained random --games 2 --option max_turns=4 --workers 1 --json > /dev/null
  teeter puzzles $game random --count 8 --json > /dev/null
done
teeter record jenga run trained --option levels=3 --size 160x120 --out game.mp4

# The docs' own game, from this folder.
sed -n '/^```python$/,/^```$/{/^```/!p}' "$checkout/docs/adding_a_game.md" > pile.py
teeter train pile:SPEC --steps 1 --workers 1 --out pile_run
teeter eval pile:SPEC pile_run careful --games 8 --workers 2 --json > /dev/null
teeter record pile:SPEC pile_run careful --size 160x120 --workers 1 --out pile.mp4
teeter replay pile.json --verify --spec pile:SPEC

mkfifo said
teeter play jenga --against trained --port 0 > said &
server=$!
read -r -t 120 _ url _ < said
python -c "import sys, urllib.request as web; web.build_opener(web.ProxyHandler({})).open(sys.argv[1])" "$url/main.js"
echo "The installed package works."
