//! The columns that describe a variant.

use genotypes::{CompactString, Variant};
use samples::text::{is_missing, parse_number};

use super::header::Header;
use crate::place;

#[derive(Clone, Copy, Debug, Default)]
pub struct VariantColumns {
    pub id: Option<usize>,
    pub chrom: Option<usize>,
    pub pos: Option<usize>,
    allele: Option<usize>,
    other_allele: Option<usize>,
    /// REF and then the ALT alleles, as Hail lists them.
    alleles: Option<usize>,
    /// An INFO score, or VCF's column that may hold one.
    info: Option<usize>,
    /// Whether positions count from 0, as Glow's do.
    zero_based: bool,
}

pub const CHROMS: &[&str] = &["chrom", "chr", "chromosome", "contig", "contigname", "locuscontig", "seqnames"];

impl VariantColumns {
    pub const MOST: usize = 7;

    pub fn of(header: &Header<'_>) -> Self {
        #[rustfmt::skip]
        const IDS: &[&str] = &[
            "variantid", "variant", "snp", "snpid", "rsid", "rs", "varid", "marker", "markername", "snpname", "names",
            "id", "name",
        ];
        const ALT: &[&str] = &["allele", "alt", "alternatealleles", "altallele", "a1", "allele1", "effectallele"];
        const REF: &[&str] = &["otherallele", "ref", "referenceallele", "refallele", "a2", "allele2", "a0", "allele0"];
        let (chrom, pos) = (header.find(CHROMS), header.find(&["pos", "position", "bp", "locusposition", "start"]));
        let (allele, other_allele) = match header.find(&["counted"]) {
            Some(counted) => (Some(counted), header.find(&["alt"])),
            None => (header.find(ALT), header.find(REF)),
        };
        // A1 and A2 are also wells of a plate, which name samples: they are alleles only right after a position.
        let is_allele = |at: &usize| header.plain[*at].len() > 2 || (pos.is_some() && header.find(&["a3"]).is_none());
        Self {
            id: header.find(IDS),
            chrom,
            pos,
            allele: allele.filter(is_allele),
            other_allele: other_allele.filter(is_allele),
            alleles: header.find(&["alleles"]),
            info: header.find(&["info", "rsq", "dr2"]),
            zero_based: pos.is_some() && pos == header.find(&["start"]) && chrom == header.find(&["contigname"]),
        }
    }

    pub fn has_alleles(&self) -> bool {
        self.alleles.or(self.other_allele).is_some()
    }

    fn columns(&self) -> [Option<usize>; Self::MOST] {
        [self.id, self.chrom, self.pos, self.allele, self.other_allele, self.alleles, self.info]
    }

    pub fn all(&self) -> Vec<usize> {
        self.columns().into_iter().flatten().collect()
    }

    /// The variant of a row, whose cells in [`Self::all`] are `cells`. A list is its items with commas between.
    pub fn variant(&self, cells: impl IntoIterator<Item = CompactString>) -> Result<Variant, String> {
        let mut cells = cells.into_iter();
        let [id, chrom, pos, allele, other, alleles, info] =
            self.columns().map(|column| column.and_then(|_| cells.next()));
        let name = |cell: &str| place::name(cell.as_bytes()).filter(|name| name == "-" || !is_missing(name));
        let pos = pos.unwrap_or_default();
        let pos = match pos.parse::<i64>() {
            Ok(start) if self.zero_based => place::known_position(start.saturating_add(1)),
            _ => place::position(pos.as_bytes()).ok_or_else(|| place::not_a_position(pos.as_bytes()))?,
        };
        let alleles = alleles.unwrap_or_default();
        let (first, rest) = alleles.split_once([',', '/']).unwrap_or((&alleles, ""));
        Ok(Variant {
            id: id.filter(|id| !is_missing(id)).unwrap_or_default(),
            // pandas writes a column of numbers with one NaN as floats.
            chrom: name(chrom.unwrap_or_default().trim_end_matches(".0")),
            pos,
            allele: name(allele.as_deref().unwrap_or(rest)),
            other_allele: name(other.as_deref().unwrap_or(first)),
            info: info.and_then(|info| {
                parse_number(&info).map_or(place::info_among(info.as_bytes()), |score| place::info(score as f32))
            }),
        })
    }
}
