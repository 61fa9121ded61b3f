//! One cohort in every format, written naively. Variants are `rs0`, `rs1`, … with REF A and ALT T; samples `s0`, `s1`, …

use std::{io::Write, sync::Arc};

use arrow_array::{ArrayRef, Int8Array, RecordBatch, StringArray};
use epistream_formats::{OutputFormat, Source, Wanted, Writer};
use genotypes::Trait;

use crate::support::{Calls, Folder};

/// The files with calls that [`write_all`] makes.
#[rustfmt::skip]
pub const FORMS: [&str; 18] = [
    "a.bed", "a.pgen", "a.ped", "a.vcf", "a.vcf.gz", "a.bcf", "plain.bcf", "a.bgen", "zlib.bgen", "zstd.bgen", "a.csv", "a.traw",
    "calls.tsv", "a.parquet", "a.feather", "imported.arrow", "imported.parquet", "imported.bed",
];

fn join<T>(items: impl IntoIterator<Item = T>, spell: impl Fn(usize, T) -> String) -> String {
    items.into_iter().enumerate().map(|(at, item)| spell(at, item)).collect()
}

fn spell<'a>(calls: impl IntoIterator<Item = &'a u8>, words: [&str; 4]) -> String {
    calls.into_iter().map(|&call| words[usize::from(call)]).collect()
}

fn pack(codes: impl Iterator<Item = u8>, bits: usize) -> Vec<u8> {
    let codes: Vec<u8> = codes.collect();
    codes.chunks(8 / bits).map(|chunk| chunk.iter().rev().fold(0, |byte, code| byte << bits | code)).collect()
}

fn le(number: usize, bytes: usize) -> Vec<u8> {
    number.to_le_bytes()[..bytes].to_vec()
}

fn counted(bytes: impl AsRef<[u8]>, length: usize) -> Vec<u8> {
    [&le(bytes.as_ref().len(), length), bytes.as_ref()].concat()
}

pub fn bgzf(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut writer = noodles_bgzf::io::Writer::new(Vec::new());
    writer.write_all(bytes.as_ref()).unwrap();
    writer.finish().unwrap()
}

pub fn vcf_header(samples: usize) -> String {
    let format = |id, kind| format!("##FORMAT=<ID={id},Number=1,Type={kind},Description=\"\">\n");
    format!(
        "##fileformat=VCFv4.2\n##chrSet=<autosomePairCt=29,X>\n##contig=<ID=1>\n{}{}",
        format("GT", "String"),
        format("DS", "Float")
    ) + "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
        + &join(0..samples, |at, _| format!("\ts{at}"))
        + "\n"
}

/// A record for each FORMAT field, given with its key and type.
pub fn bcf(samples: usize, fields: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let text = |text: &str| [&[(text.len() as u8) << 4 | 7], text.as_bytes()].concat();
    let mut file = [&b"BCF\x02\x02"[..], &counted(vcf_header(samples) + "\0", 4)].concat();
    for (at, field) in fields.into_iter().enumerate() {
        let numbers = [0, at, 1, 0x7f80_0001, 2 << 16, 1 << 24 | samples].map(|number| le(number, 4)).concat();
        let site = [numbers, text(&format!("rs{at}")), text("A"), text("T"), vec![0]].concat();
        file.extend([le(site.len(), 4), le(field.len(), 4), site, field].concat());
    }
    file
}

/// A variant for each block of probabilities.
pub fn bgen(samples: usize, alleles: &[&str], compression: usize, blocks: &[Vec<u8>]) -> Vec<u8> {
    let flags = 2 << 2 | compression;
    let mut file = [le(20, 4), le(20, 4), le(blocks.len(), 4), le(samples, 4), b"bgen".to_vec(), le(flags, 4)].concat();
    for (at, block) in blocks.iter().enumerate() {
        file.extend(
            [counted("", 2), counted(format!("rs{at}"), 2), counted("1", 2), le(at + 1, 4), le(alleles.len(), 2)]
                .concat(),
        );
        file.extend(alleles.iter().flat_map(|allele| counted(allele, 4)));
        let block = [&le(samples, 4), &le(alleles.len(), 2), &block[..]].concat();
        let mut zlib = flate2::write::ZlibEncoder::new(le(block.len(), 4), flate2::Compression::fast());
        zlib.write_all(&block).unwrap();
        let zstd = [le(block.len(), 4), zstd::encode_all(&block[..], 1).unwrap()].concat();
        file.extend(counted(&[block, zlib.finish().unwrap(), zstd][compression], 4));
    }
    file
}

/// The samples at which `calls` differ from `base`, for fewer than 256 samples.
fn difflist(calls: &[u8], base: impl Fn(usize) -> u8) -> Vec<u8> {
    let varint = |n: usize| if n < 128 { vec![n as u8] } else { vec![n as u8 | 128, (n >> 7) as u8] };
    let listed: Vec<usize> = (0..calls.len()).filter(|&at| calls[at] != base(at)).collect();
    let steps = |group: &[usize]| group.windows(2).flat_map(|pair| varint(pair[1] - pair[0])).collect::<Vec<u8>>();
    let groups = || listed.chunks(64);
    let sizes = groups().take(groups().len().saturating_sub(1)).map(|group| steps(group).len() as u8 - 63).collect();
    let (firsts, codes) = (groups().map(|group| group[0] as u8).collect(), pack(listed.iter().map(|&at| calls[at]), 2));
    [varint(listed.len()), firsts, sizes, codes, groups().flat_map(steps).collect()].concat()
}

/// Variants take the seven kinds of record in turn.
fn pgen(calls: &Calls) -> Vec<u8> {
    let kinds: Vec<u8> = (0..calls.len()).map(|at| [0, 1, 2, 3, 4, 6, 7][at % 7]).collect();
    let record = |(at, row): (usize, &Vec<u8>)| match kinds[at] {
        0 => pack(row.iter().copied(), 2),
        1 => [
            vec![2],
            pack(row.iter().map(|&call| u8::from(call == 2)), 1),
            difflist(row, |s| if row[s] == 2 { 2 } else { 0 }),
        ]
        .concat(),
        2 => difflist(row, |s| calls[at - 1][s]),
        3 => difflist(&Vec::from_iter(row.iter().map(|&call| [2, 1, 0, 3][usize::from(call)])), |s| calls[at - 2][s]),
        kind => difflist(row, |_| kind - 4),
    };
    let records: Vec<Vec<u8>> = calls.iter().enumerate().map(record).collect();
    let lengths = records.iter().flat_map(|record| le(record.len(), 2)).collect();
    let header =
        [vec![0x6c, 0x1b, 0x10], le(calls.len(), 4), le(calls[0].len(), 4), vec![5], le(20 + 3 * calls.len(), 8)];
    [header.concat(), kinds, lengths, records.concat()].concat()
}

pub fn parquet(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

pub fn write_all(folder: &Folder, calls: &Calls) {
    let samples = calls[0].len();
    let of_sample = |sample: usize| calls.iter().map(move |row| &row[sample]);
    let pedigree = |at: usize| format!("0 s{at} 0 0 0 {}", 1 + at % 2);
    folder.write("a.fam", join(0..samples, |at, _| pedigree(at) + "\n"));
    folder.write("a.bim", join(calls, |at, _| format!("1\trs{at}\t0\t{}\tT\tA\n", at + 1)));
    folder.write("a.map", join(calls, |at, _| format!("1\trs{at}\t0\t{}\n", at + 1)));
    let rows = calls.iter().flat_map(|row| pack(row.iter().map(|&call| [3, 2, 0, 1][usize::from(call)]), 2));
    folder.write("a.bed", Vec::from_iter([0x6c, 0x1b, 1].into_iter().chain(rows)));
    folder.write("a.pgen", pgen(calls));
    folder.write(
        "a.ped",
        join(0..samples, |at, _| pedigree(at) + &spell(of_sample(at), [" A A", " T A", " T T", " 0 0"]) + "\n"),
    );

    let site = |at: usize| format!("1\t{}\trs{at}\tA\tT\t.\t.\t.\tGT", at + 1);
    let vcf = vcf_header(samples)
        + &join(calls, |at, row| site(at) + &spell(row, ["\t0/0", "\t1|0", "\t1/1", "\t./."]) + "\n");
    folder.write("a.vcf.gz", bgzf(&vcf));
    folder.write("a.vcf", vcf);
    let pairs = |row: &[u8], codes: [[u8; 2]; 4]| Vec::from_iter(row.iter().flat_map(|&call| codes[usize::from(call)]));
    let plain = bcf(
        samples,
        calls.iter().map(|row| [vec![0x11, 1, 0x21], pairs(row, [[2, 2], [4, 3], [4, 4], [0, 0]])].concat()),
    );
    folder.write("a.bcf", bgzf(&plain));
    folder.write("plain.bcf", plain);
    let block = |row: &Vec<u8>| {
        let ploidies = row.iter().map(|&call| if call == 3 { 0x82 } else { 2 }).collect();
        [vec![2, 2], ploidies, vec![0, 8], pairs(row, [[250, 5], [9, 240], [0, 20], [0, 0]])].concat()
    };
    for (compression, name) in ["a.bgen", "zlib.bgen", "zstd.bgen"].into_iter().enumerate() {
        folder.write(name, bgen(samples, &["A", "T"], compression, &Vec::from_iter(calls.iter().map(block))));
    }

    let (commas, tabs) = ([",0", ",1", ",2", ","], ["\t0", "\t1", "\t2", "\tNA"]);
    let rows = join(0..samples, |at, _| format!("\ns{at}") + &spell(of_sample(at), commas));
    folder.write("a.csv", format!("IID{}{rows}\n", join(calls, |at, _| format!(",rs{at}"))));
    let rows = join(calls, |at, row| format!("\n1\trs{at}\t0\t{}\tT\tA{}", at + 1, spell(row, tabs)));
    folder.write(
        "a.traw",
        format!("CHR\tSNP\t(C)M\tPOS\tCOUNTED\tALT{}{rows}\n", join(0..samples, |at, _| format!("\ts{at}"))),
    );
    let rows = |variant, row| join(row, |at, call| format!("s{at}\trs{variant}{}\n", spell([call], tabs)));
    folder.write("calls.tsv", format!("sample\tvariant\tgenotype\n{}", join(calls, rows)));

    let ids: ArrayRef = Arc::new(StringArray::from_iter_values((0..samples).map(|at| format!("s{at}"))));
    let column = |(at, row): (usize, &Vec<u8>)| -> (String, ArrayRef) {
        (format!("rs{at}"), Arc::new(Int8Array::from_iter(row.iter().map(|&call| (call < 3).then_some(call as i8)))))
    };
    let batch =
        RecordBatch::try_from_iter([("IID".to_owned(), ids)].into_iter().chain(calls.iter().enumerate().map(column)))
            .unwrap();
    folder.write("a.parquet", parquet(&batch));
    let mut writer = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    folder.write("a.feather", writer.into_inner().unwrap());

    let input = folder.open("a.bed").unwrap();
    let classes: Trait = input.phenotype().unwrap().classes;
    for path in ["imported.arrow", "imported.parquet", "imported.bed"].map(|name| folder.path(name)) {
        let mut writer = Writer::create(&path, OutputFormat::of(&path).unwrap(), input.samples(), &classes).unwrap();
        let mut copy = |block: genotypes::Block<'_>| {
            (0..block.variants.len()).for_each(|i| writer.write(&block.variants[i], block.row(i)).unwrap());
            std::ops::ControlFlow::Continue(())
        };
        input.read(Wanted::All, &mut copy).unwrap();
        writer.finish().unwrap();
    }
}
