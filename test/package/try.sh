#!/usr/bin/env bash
# Installs Loopgate outside the checkout and uses it as a new user would, on the machine's own Node.
# Usage: test/package/try.sh [SPEC]. With no SPEC it packs this checkout; a git+file:// URL tries that route.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
project=$(mktemp -d)
stack=""
trap '[ -z "$stack" ] || kill "$stack"; wait; rm -rf "$project"' EXIT

spec=${1:-$project/$(cd "$checkout" && npm pack --silent --pack-destination "$project")}
# Packing has compiled the checkout afresh, and npx must still be able to run its command.
[ $# -gt 0 ] || test -x "$checkout/dist/package/bin/loopgate.js"
cd "$project"
echo '{"private": true, "type": "module"}' >package.json
# npm 12 refuses git dependencies by default.
npm install --allow-git=root --silent --no-audit --no-fund "$spec" typescript@7 @types/node@24 ai@7

cp "$checkout"/test/package/{libraries,own-app}.ts .
npx tsc --strict --skipLibCheck --module nodenext --target es2022 --types node --resolveJsonModule --outDir built ./*.ts
AWS_EC2_METADATA_DISABLED=true node built/own-app.js
node built/libraries.js

echo 'identity: {kind: anonymous}' | npx loopgate check - | grep -q '"per_ip": "60/1m"'

npx loopgate start --port 0 &
stack=$!
for _ in $(seq 120); do [ -f .loopgate/local.json ] || sleep 0.5; done
ready() { node -p "require('./.loopgate/local.json').$1"; }
stack=$(ready pid)
curl --silent --show-error --fail --output /dev/null "$(ready demo_url)"
curl --silent --show-error --fail --location --output /dev/null "$(ready login_url)/.well-known/openid-configuration"
LOOPGATE_TOKEN=$(npx loopgate token owner) npx loopgate smoke "$(ready console_url)"
echo "The package works on Node $(node --version)."
