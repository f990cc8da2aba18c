# Has the kernel hand foreign programs to QEMU. The mount belongs to our own user namespace, so the
# host's table stays as it is. Linux before 6.7 refuses the mount, and the host's table applies.
rule=$1
mkdir binfmt
if mount -n -t binfmt_misc binfmt binfmt 2>/dev/null; then
    printf '%s' "$rule" >binfmt/register
else
    grep -qs '^flags:.*F' "/proc/sys/fs/binfmt_misc/qemu-$2"
fi
