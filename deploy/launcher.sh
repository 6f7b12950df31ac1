#!/usr/bin/env bash
# Starts an installed Ogham, having told its libraries where their files are on this machine.
set -eu

launcher=$(readlink -f "${BASH_SOURCE[0]}")
folder=${launcher%/bin/*}/lib/ogham

# Debian and Ubuntu; Red Hat and its kin; SUSE.
for authorities in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt \
  /etc/ssl/ca-bundle.pem; do
  if [ -f "$authorities" ]; then export SSL_CERT_FILE=${SSL_CERT_FILE:-$authorities}; fi
done
export MARIADB_PLUGIN_DIR=$folder/lib/mariadb/plugin
export TERMINFO_DIRS=${TERMINFO_DIRS:-/etc/terminfo:/lib/terminfo:/usr/share/terminfo}
export TZDIR=${TZDIR:-$folder/share/zoneinfo}

exec -a "$0" "$folder/bin/ogham" "$@"
