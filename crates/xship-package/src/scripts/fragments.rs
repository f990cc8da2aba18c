//! The shell functions that generated scripts are made of, one to a file.

macro_rules! fragments {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("fragments/", $name, ".sh")))),*]
    };
}

const FRAGMENTS: &[(&str, &str)] = &fragments![
    "active_units",
    "add_group",
    "add_user",
    "adopted_units",
    "append_account",
    "apply_sysusers",
    "carry_edits",
    "claim_units",
    "conffiles_of",
    "control",
    "create_sysusers",
    "create_tmpfiles",
    "drop_deb_folders",
    "drop_notes",
    "drop_rpm_folders",
    "enable_listed",
    "enable_unit",
    "enabled_units",
    "forget_unit",
    "has_account",
    "has_uid",
    "id_of",
    "is_active",
    "is_masked",
    "is_named_here",
    "is_new",
    "is_ours",
    "is_shipped",
    "is_unedited",
    "join_group",
    "lift_masks",
    "make_folder",
    "may",
    "move_conffile",
    "move_config",
    "need_account",
    "new_scratch",
    "note_config",
    "note_units",
    "reload_systemd",
    "restart_with_sockets",
    "retire_conffiles",
    "retire_last_units",
    "retire_units",
    "set_caps",
    "set_owner",
    "start_listed",
    "stop_for_upgrade",
    "stop_units",
    "systemd_runs",
    "unit_file",
    "units_to_start",
];

/// The functions that `code` calls, with those that they call in turn.
pub fn needed_by(code: &str) -> String {
    let mut needed: Vec<&(&str, &str)> = Vec::new();
    let mut unread = vec![code];
    while let Some(text) = unread.pop() {
        let lines = text.lines().filter(|line| !line.starts_with('#'));
        for word in lines.flat_map(|line| line.split([' ', '(', ';'])) {
            if let Some(fragment) = FRAGMENTS
                .iter()
                .find(|fragment| fragment.0 == word && !needed.contains(fragment))
            {
                needed.push(fragment);
                unread.push(fragment.1);
            }
        }
    }
    needed
        .iter()
        .rev()
        .map(|(_, text)| format!("{text}\n"))
        .collect()
}

/// The packages that hold the programs which generated code calls. rpm has no essential set.
pub fn tool_packages(code: &str) -> Vec<&'static str> {
    const TOOLS: [(&str, &str); 3] = [
        (
            "coreutils",
            "cat chmod chown cp dirname ln mkdir mktemp mv readlink rm rmdir stat",
        ),
        ("grep", "grep"),
        ("sed", "sed"),
    ];
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let words: Vec<&str> = lines.flat_map(|line| line.split([' ', '(', ';'])).collect();
    let used = TOOLS
        .into_iter()
        .filter(|(_, tools)| tools.split(' ').any(|tool| words.contains(&tool)));
    used.map(|(package, _)| package).collect()
}
