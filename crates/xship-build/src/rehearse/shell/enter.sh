# Makes ./root the only file system, and starts a shell in it. This runs in namespaces of its own.
# The arguments are the shell's environment.
mount -n --bind root root
cd root
mount -n -t proc -o ro,nosuid,nodev,noexec proc proc
mount -n -t tmpfs -o mode=755,size=256m run run
mkdir -m 1777 run/lock
mount -n -t tmpfs -o mode=755 dev dev
for device in null zero full random urandom; do
    : >"dev/$device"
    mount -n --bind "/dev/$device" "dev/$device"
    mount -n -o remount,bind,ro "dev/$device"
done
mkdir -m 1777 dev/shm
mkdir dev/pts run/host
mount -n -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
# A new network namespace has its loopback down. 0x8914 is SIOCSIFFLAGS. With the host's network,
# the call is refused.
perl -e 'socket(S, 2, 2, 0); ioctl(S, 0x8914, my $up = pack("a16 s x22", "lo", 1))'
pivot_root . run/host
exec /usr/bin/env -i "$@" /bin/sh -ec \
    'umount --lazy /run/host; rmdir /run/host; echo rehearsal-ready; exec /bin/sh'
