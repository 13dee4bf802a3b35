#!/bin/sh
# As root, in mount and process namespaces of its own: install packages in a copy of an image's files.
# Standard input is the raw disk. The arguments are apt's settings, and then the packages.
# Standard output is a tar: the listings `before`, `after` and `packages`, then what is new or changed.
set -eu
exec 3>&1 >&2
umask 022
# In memory, where it goes with the namespace however this ends.
mount -t tmpfs -o mode=700,size=90% layer /var/tmp
cd /var/tmp
export TMPDIR=/var/tmp
mkdir root

# /opt has the workloads' data, which is most of a large image, and no Debian package looks there.
echo "I: copying the image's files"
debugfs -R 'rdump /bin /boot /etc /home /lib /lib64 /root /sbin /srv /usr /var root' "/dev/stdin?offset=1048576"
list() {
    (cd root && find . -mindepth 1 \( -path ./dev -o -path ./proc -o -path ./run -o -path ./tmp \) \
        -prune -o -printf '%P\t%y %m %U:%G' ! -type d -printf ' %C@\n' -o -printf '\n') | sort
}
list > before

mkdir -p root/dev root/proc root/run/lock root/tmp/lists/partial
chmod 1777 root/tmp
mount --rbind /dev root/dev
mount --rbind /proc root/proc
printf '#!/bin/sh\nexit 101\n' > root/usr/sbin/policy-rc.d  # no service starts
chmod +x root/usr/sbin/policy-rc.d
for file in /etc/hosts /etc/resolv.conf; do  # to find the mirror
    [ ! -e "$file" ] || [ ! -e "root$file" ] || mount --bind "$file" "root$file"
done
apt_get() {
    DEBIAN_FRONTEND=noninteractive TMPDIR=/tmp chroot root apt-get -c /tmp/apt.conf "$@" < /dev/null 3>&-
}
printf '%s\n' "$1" > root/tmp/apt.conf
shift
apt_get update --error-on=any
apt_get install --yes --no-install-recommends "$@"
chroot root dpkg-query --show > packages

umount root/etc/hosts root/etc/resolv.conf 2> /dev/null || true
rm -f root/usr/sbin/policy-rc.d root/var/lib/dpkg/status-old root/var/cache/debconf/*-old
list > after
comm -13 before after | cut -f1 > changed
tar -c --numeric-owner --hard-dereference before after packages \
    -C root --no-recursion --verbatim-files-from -T /var/tmp/changed >&3
