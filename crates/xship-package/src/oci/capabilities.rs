//! File capabilities, from setcap's notation to the attribute that the kernel reads.

use std::io;

/// In the order of their numbers, in linux/capability.h.
const NAMES: &str = "chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap \
    linux_immutable net_bind_service net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module \
    sys_rawio sys_chroot sys_ptrace sys_pacct sys_admin sys_boot sys_nice sys_resource sys_time \
    sys_tty_config mknod lease audit_write audit_control setfcap mac_override mac_admin syslog \
    wake_alarm block_suspend audit_read perfmon bpf checkpoint_restore";
const REVISION_2: u32 = 0x0200_0000;

pub fn encode(text: &str) -> io::Result<Vec<u8>> {
    const FLAGS: [char; 3] = ['e', 'p', 'i'];
    let mut sets = [0_u64; 3];
    for clause in text.split_whitespace() {
        let (names, actions) =
            clause.split_at(clause.find(['=', '+', '-']).unwrap_or(clause.len()));
        let mask = names
            .split(',')
            .map(mask)
            .try_fold(0, |all, one| one.map(|one| all | one))?;
        let mut raise = true;
        for action in actions.chars() {
            match FLAGS.iter().position(|flag| *flag == action) {
                Some(set) if raise => sets[set] |= mask,
                Some(set) => sets[set] &= !mask,
                None => raise = action != '-',
            }
            if action == '=' {
                sets = sets.map(|set| set & !mask);
            }
        }
    }
    let [effective, permitted, inheritable] = sets;
    let words = [
        REVISION_2 | u32::from(effective != 0),
        permitted as u32,
        inheritable as u32,
        (permitted >> 32) as u32,
        (inheritable >> 32) as u32,
    ];
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn mask(name: &str) -> io::Result<u64> {
    if matches!(name, "" | "all") {
        return Ok((1 << NAMES.split(' ').count()) - 1);
    }
    let number = NAMES
        .split(' ')
        .position(|known| Some(known) == name.strip_prefix("cap_"));
    number
        .map(|number| 1 << number)
        .ok_or_else(|| io::Error::other(format!("xship knows no number for `{name}`")))
}

/// The attribute in setcap's notation, with the capabilities in the order of their numbers.
pub fn decode(attribute: &[u8]) -> String {
    let (words, _) = attribute.as_chunks::<4>();
    let word = |place: usize| u64::from(words.get(place).map_or(0, |it| u32::from_le_bytes(*it)));
    let effective = if word(0) & 1 == 1 { "e" } else { "" };
    let (permitted, inheritable) = (word(1) | word(3) << 32, word(2) | word(4) << 32);
    let clause = |(set, flags): (u64, &str)| {
        let name = |number: usize| match NAMES.split(' ').nth(number) {
            Some(name) => format!("cap_{name}"),
            None => number.to_string(),
        };
        let names: Vec<_> = (0..64)
            .filter(|bit| set >> bit & 1 == 1)
            .map(name)
            .collect();
        (set != 0).then(|| format!("{}={effective}{flags}", names.join(",")))
    };
    let sets = [
        (permitted & inheritable, "ip"),
        (permitted & !inheritable, "p"),
        (inheritable & !permitted, "i"),
    ];
    let clauses: Vec<_> = sets.into_iter().filter_map(clause).collect();
    clauses.join(" ")
}

/// One spelling for all the ways to write the same capabilities.
pub fn normalise(text: &str) -> String {
    encode(&text.to_lowercase()).map_or_else(|_| text.to_owned(), |bytes| decode(&bytes))
}
