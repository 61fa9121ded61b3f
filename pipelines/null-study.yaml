# How often is anything called an interaction in a cohort that has none?
#
#     epistream power pipelines/null-study.yaml --out null-study
#
# In power.parquet, `fwer` is the share of cohorts with the verdict `interaction`, and `unchecked_fwer` is what that
# share would be if every hit were called one.
replicates: 1000
defaults: {model: "null", variants: 1000, cases: 1000, controls: 1000}
experiments:
  - name: pairs
    cohorts:
      - {name: plain}
      - {name: 5% cases, cases: 100, controls: 1900}
      - {name: rare alleles, maf-range: [0.01, 0.05]}
      - {name: 200 samples, cases: 100, controls: 100}
      - {name: strong main effects, main-effects: 20, main-odds-ratio: 2}
      - {name: strong LD, ld: 0.9, ld-block: 20}
      - {name: strong LD around main effects, ld: 0.9, ld-block: 20, main-effects: 5, main-odds-ratio: 4}
      - {name: two populations, fst: 0.1, population-odds-ratio: 4}
      - {name: two distant populations, variants: 300, fst: 0.2, population-odds-ratio: 10}
    analyses:
      - {score: interaction, top: 1}
  - name: filtered
    cohorts:
      - {name: after --max-p 0.1}
    analyses:
      - {score: interaction, top: 1, max-p: 0.1}
  - name: triples
    cohorts:
      - {name: triples, variants: 150}
    analyses:
      - {score: interaction, top: 1, order: 3}
