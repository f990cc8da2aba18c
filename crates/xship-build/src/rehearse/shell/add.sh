# Installs what the arguments ask for, in the words of a Depends field, from the mirror.
# It exits with 3 if the mirror was read and cannot give them.
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
apt-get update -qq --error-on=any
set -- --quiet --yes --no-install-recommends -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold \
    -- "$@"
apt-get satisfy --simulate "$@" || exit 3
apt-get satisfy "$@"
apt-get clean
find /var/lib/apt/lists -maxdepth 1 -type f -delete
rm /usr/sbin/policy-rc.d
