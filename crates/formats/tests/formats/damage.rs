//! Cut-off and corrupted files give an error or some calls: never a panic, a hang or a huge allocation.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    encode::{FORMS, write_all},
    support::{Folder, assert_refused, random_calls},
};

/// Records the largest allocation.
struct Watched;
static LARGEST: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn a_cut_off_file_is_refused() {
    let (folder, calls) = (Folder::new(), random_calls(8, 13));
    write_all(&folder, &calls);
    for form in FORMS {
        let whole = std::fs::read(folder.path(form)).unwrap();
        let is_text = whole.is_ascii();
        for length in (0..whole.len()).step_by(whole.len() / 150 + 1) {
            folder.write(form, &whole[..length]);
            match folder.read(form) {
                // Text, and BCF without BGZF, cannot show a cut between two records. The calls before it are right.
                Ok(read) if is_text || form == "plain.bcf" => {
                    // Which homozygote a ped file counts depends on its samples.
                    let hets = |row: &[u8]| Vec::from_iter(row.iter().map(|&call| call == 1));
                    let rows = read.calls.iter().zip(&calls).take(read.calls.len().saturating_sub(1));
                    rows.for_each(|(found, row)| {
                        assert_eq!(hets(found), hets(&row[..found.len()]), "{form}, {length}")
                    });
                }
                outcome => assert_refused(outcome, &[form]),
            }
        }
        folder.write(form, whole);
    }
    let bed = std::fs::read(folder.path("a.bed")).unwrap();
    folder.write("a.bed", &bed[..31]);
    assert_refused(folder.read("a.bed"), &["31 bytes", "need 35", "cut off"]);
}

#[test]
fn corrupted_bytes_never_panic_or_allocate_much() {
    let rounds = std::env::var("EPISTREAM_DAMAGE_ROUNDS").map_or(200, |rounds| rounds.parse().unwrap());
    let (folder, mut random) = (Folder::new(), ChaCha8Rng::seed_from_u64(1));
    write_all(&folder, &random_calls(8, 70));
    let companions = [("a.bim", "a.bed"), ("a.fam", "a.pgen"), ("a.map", "a.ped")];
    for (name, form) in FORMS.map(|form| (form, form)).into_iter().chain(companions) {
        let (whole, mut refused) = (std::fs::read(folder.path(name)).unwrap(), 0);
        for round in 0..rounds {
            let mut bytes = whole.clone();
            for _ in 0..random.random_range(1..4) {
                // Headers, where the counts and lengths are, get a third of the damage.
                let at = random.random_range(0..if round % 3 == 0 { bytes.len().min(64) } else { bytes.len() });
                bytes[at] =
                    [0, 0x7f, 0xff, b'\n', b'\t', b'"', bytes[at] ^ 1, random.random()][random.random_range(0..8)];
            }
            folder.write(name, bytes);
            refused += usize::from(folder.read(form).is_err());
            assert!(LARGEST.load(Relaxed) < 64 << 20, "{name}, round {round}");
        }
        assert!(refused > 0, "{name}");
        folder.write(name, whole);
    }
}
