//! Genes from a BED, GTF or GFF3 file. Each line shows which it is, so the file's name does not matter.
//!
//! noodles parses GTF and GFF3. BED rows are split here, since people save them from spreadsheets and from R.

use std::{
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use foldhash::HashMap;
use noodles_gff::feature::{Record, record::attributes::field::Value};
use report::Gene;

use crate::{Error, Result};

pub fn read(path: &Path) -> Result<Vec<Gene>> {
    parse(samples::file::stream(path)?).map_err(|message| Error::file(path, message))
}

fn parse(text: impl Read) -> Result<Vec<Gene>, String> {
    let mut annotation = Annotation::default();
    for (line, number) in BufReader::new(text).split(b'\n').zip(1..) {
        let line = line.map_err(|error| format!("is damaged or cut off ({error}); fetch it again"))?;
        for line in String::from_utf8_lossy(&line).split('\r') {
            if line.starts_with("##FASTA") {
                return annotation.finish();
            }
            annotation.add(line).map_err(|message| format!("line {number} {message}"))?;
        }
    }
    annotation.finish()
}

#[derive(Default)]
struct Annotation {
    genes: Vec<Gene>,
    /// In a GTF file, the gene that each `gene_id` or `transcript_id` stands for.
    by_id: HashMap<String, usize>,
    /// The chromosome of each RefSeq accession.
    accessions: HashMap<String, String>,
    has_records: bool,
}

impl Annotation {
    fn add(&mut self, line: &str) -> Result<(), String> {
        let fields: Vec<&str> = if line.contains('\t') {
            line.split('\t').map(unquoted).collect()
        } else {
            line.split([' ', ',', ';']).filter(|field| !field.is_empty()).map(unquoted).collect()
        };
        let is_remark =
            |first: &str| first.starts_with('#') || matches!(first.split(' ').next(), Some("track" | "browser"));
        if fields.iter().all(|field| field.is_empty()) || is_remark(fields[0]) {
            return Ok(());
        }
        // R writes 100000 as 1e+05.
        let is_position = |number: &f64| number.fract() == 0.0 && (0.0..1e12).contains(number);
        let position = |column: usize| Some(fields.get(column)?.parse().ok().filter(is_position)? as i64);
        match (position(1).zip(position(2)), position(3).zip(position(4))) {
            (Some(_), _) | (_, Some(_)) if fields[0].is_empty() => return Err("names no chromosome; add it".into()),
            // BED counts from 0 and leaves out the end.
            (Some((start, end)), _) if start <= end => {
                let name = fields.get(3).filter(|name| !matches!(**name, "" | "."));
                let name = name.ok_or("names no gene; BED needs the name in a fourth column")?;
                self.genes.push(gene(name, fields[0], start + 1, end, false));
            }
            (None, Some((start, end))) if start <= end && line.matches('\t').count() >= 8 => {
                let added = self.add_feature(line.trim_end(), start, end);
                added.map_err(|error| format!("is not valid GTF or GFF3 ({error}); correct it"))?;
            }
            // A title or a row of column names.
            _ if !self.has_records && (1..5).filter_map(position).count() < 2 && position(2).is_none() => return Ok(()),
            _ => {
                return Err(
                    "is not BED (chromosome, start, end, name), GTF or GFF3, or ends before it starts; correct it"
                        .into(),
                );
            }
        }
        self.has_records = true;
        Ok(())
    }

    fn add_feature(&mut self, line: &str, start: i64, end: i64) -> io::Result<()> {
        let attributes = line.splitn(9, '\t').last().unwrap_or_default().trim_start();
        if attributes.split(' ').next().is_some_and(|word| word.contains('=')) {
            let mut parsed = noodles_gff::Line::default();
            noodles_gff::io::Reader::new(line.as_bytes()).read_line(&mut parsed)?;
            let Some(record) = parsed.as_record().transpose()? else { return Ok(()) };
            self.add_gff3(&Feature::of(&record, start, end)?);
        } else if attributes.contains("gene_id") {
            let mut parsed = noodles_gtf::Line::default();
            noodles_gtf::io::Reader::new(line.as_bytes()).read_line(&mut parsed)?;
            let Some(record) = parsed.as_record().transpose()? else { return Ok(()) };
            // As a `Record`, it would panic on attributes that it cannot parse.
            record.attributes()?;
            self.add_gtf(&Feature::of(&record, start, end)?);
        }
        Ok(())
    }

    fn add_gff3(&mut self, feature: &Feature) {
        let Feature { chrom, kind, .. } = feature;
        if kind == "region" && feature.first(&["genome"]) == Some("chromosome") {
            self.accessions.extend(feature.first(&["chromosome"]).map(|name| (chrom.clone(), name.to_owned())));
        } else if (kind == "gene" || kind == "pseudogene" || kind.ends_with("_gene"))
            && let Some(name) = feature.first(&["gene_name", "Name", "gene", "gene_id", "ID"])
        {
            self.genes.push(feature.gene(name, self.accessions.get(chrom).unwrap_or(chrom)));
        }
    }

    /// Some GTF files have no rows for genes. There the exons of each transcript are joined, and not those of each
    /// gene, since one `gene_id` may have copies far apart.
    fn add_gtf(&mut self, feature: &Feature) {
        let Some(gene_id) = feature.first(&["gene_id"]) else { return };
        let is_gene = feature.kind == "gene";
        let transcript = feature.first(&["transcript_id"]);
        if !is_gene && self.by_id.contains_key(gene_id) && transcript != Some(gene_id) {
            return;
        }
        let id = if is_gene { gene_id } else { transcript.unwrap_or(gene_id) };
        match self.by_id.get(id).map(|&at| &mut self.genes[at]).filter(|known| !is_gene && known.chrom == feature.chrom)
        {
            Some(known) => {
                known.start = known.start.min(feature.start);
                known.end = known.end.max(feature.end);
            }
            None => {
                self.by_id.insert(id.to_owned(), self.genes.len());
                self.genes.push(feature.gene(feature.first(&["gene_name", "gene"]).unwrap_or(gene_id), &feature.chrom));
            }
        }
    }

    fn finish(self) -> Result<Vec<Gene>, String> {
        if self.genes.is_empty() {
            Err("holds no gene; give --genes a BED, GTF or GFF3 file".into())
        } else {
            Ok(self.genes)
        }
    }
}

fn gene(name: &str, chrom: &str, start: i64, end: i64, coding: bool) -> Gene {
    Gene { name: name.to_owned(), chrom: chrom.to_owned(), start, end, coding }
}

fn unquoted(field: &str) -> &str {
    let field = field.trim();
    field.strip_prefix('"').and_then(|field| field.strip_suffix('"')).unwrap_or(field)
}

/// A row of GTF or GFF3.
struct Feature {
    chrom: String,
    kind: String,
    start: i64,
    end: i64,
    /// The first value of each.
    attributes: Vec<(String, String)>,
}

impl Feature {
    fn of(record: &dyn Record, start: i64, end: i64) -> io::Result<Self> {
        let mut attributes = Vec::new();
        for attribute in record.attributes().iter() {
            let (key, value) = attribute?;
            let value = match &value {
                Value::String(only) => Some(only.to_string()),
                Value::Array(all) => all.iter().next().transpose()?.map(|first| first.to_string()),
            };
            attributes.extend(value.map(|value| (key.to_string().trim().to_owned(), unquoted(&value).to_owned())));
        }
        Ok(Self {
            chrom: record.reference_sequence_name().to_string(),
            kind: record.ty().to_string(),
            start,
            end,
            attributes,
        })
    }

    fn first(&self, keys: &[&str]) -> Option<&str> {
        let of_key = |key: &&str| self.attributes.iter().find(|(own, value)| own == key && !value.is_empty());
        keys.iter().find_map(of_key).map(|(_, value)| value.as_str())
    }

    fn gene(&self, name: &str, chrom: &str) -> Gene {
        let is_coding = self.first(&["gene_type", "gene_biotype", "biotype"]) == Some("protein_coding");
        gene(name, chrom, self.start, self.end, is_coding)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `|` stands for a tab.
    fn genes(text: &str) -> Result<Vec<Gene>, String> {
        parse(text.replace('|', "\t").as_bytes())
    }

    #[test]
    fn each_format_gives_the_same_gene() {
        let forms = [
            "track name=genes\n7|1e+02|900.0|A=B|0|+\n",
            "Genes of interest\r\nchrom;start;end;name\r\n;;;\r\n\"7\";100;900;\"A=B\"\r\n",
            "#!genome-build\n7|src|gene|101|900|.|+|.|gene_id \"G1\"; gene_name \"A=B\";\n\
             7|src|exon|101|200|.|+|.|gene_id \"G1\"; transcript_id \"T1\";\n",
            "7|src|exon|800|900|.|-|.|gene_id \"A=B\"; transcript_id \"T1\";\n\
             7|src|exon|101|200|.|-|.|gene_id \"A=B\"; transcript_id \"T1\";\n",
            "7|src|exon|101|200|.|+|.|gene_id \"A=B\"; transcript_id \"A=B\";\n\
             7|src|exon|800|900|.|+|.|gene_id \"A=B\"; transcript_id \"A=B\";\n",
            "##gff-version 3\nNC_7|src|region|1|5000|.|+|.|ID=r;chromosome=7;genome=chromosome\n\
             NC_7|src|gene|101|900|.|+|.|ID=g1;Name=A%3DB\nNC_7|src|mRNA|101|900|.|+|.|ID=t1;Parent=g1\n##FASTA\n>7\nACGT\n",
        ];
        for form in forms {
            assert_eq!(genes(form), Ok(vec![gene("A=B", "7", 101, 900, false)]), "{form}");
        }
    }

    #[test]
    fn a_fault_names_its_line() {
        assert!(genes("7|1|9|A\n7|x|9|B\n").unwrap_err().starts_with("line 2 is not BED"));
        assert!(genes("7|1.5|9|A\n").unwrap_err().starts_with("line 1 is not BED"));
        assert!(genes("|1|9|A\n").unwrap_err().starts_with("line 1 names no chromosome"));
        assert!(genes("7|1|9\n").unwrap_err().starts_with("line 1 names no gene"));
        assert!(genes("7|s|gene|1|9|.|+|.|gene_id \"A\n").unwrap_err().starts_with("line 1 is not valid GTF"));
        assert!(genes("# nothing\n").unwrap_err().starts_with("holds no gene"));
    }
}
