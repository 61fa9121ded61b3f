# The simulations of the HSIC-CR paper: how often each score ranks the planted combination first.
#
#   epistream power pipelines/hsic-cr-study.yaml --out results/hsic-cr-study
replicates: 100
analyses:
  - name: exhaustive
    score: [hsic-cr, k2, g, lr, mi]
    top: 1
    no-ld-guard: true
    no-test: true

experiments:
  # Table 1, figures 3 and 4: 35 pure models, in the paper's seven groups. The last is its hardest.
  - name: table-1
    defaults: {variants: 1000, cases: [200, 400]}
    cohorts:
      - {name: "MAF 0.2, h² 0.2", model: DNME-21..25}
      - {name: "MAF 0.4, h² 0.2", model: DNME-56..60}
      - {name: "MAF 0.2, h² 0.1", model: DNME-16..20}
      - {name: "MAF 0.4, h² 0.1", model: DNME-51..55}
      - {name: "MAF 0.2, h² 0.05", model: DNME-11..15}
      - {name: "MAF 0.4, h² 0.05", model: DNME-46..50}
      - {name: "MAF 0.2, h² 0.025", model: DNME-6..10}

  # Table 2, figures 5 and 6: six models with main effects. The paper's text gives their MAF, heritability and
  # prevalence but not their tables, so these are stand-ins, in two shapes.
  - name: table-2
    defaults: {variants: 1000, cases: [200, 400], maf: 0.1, model: [threshold, xor]}
    cohorts:
      - {name: DME1, heritability: 0.031, prevalence: 0.050}
      - {name: DME2, heritability: 0.014, prevalence: 0.050}
      - {name: DME3, heritability: 0.010, prevalence: 0.050}
      - {name: DME4, heritability: 0.016, prevalence: 0.046}
      - {name: DME5, heritability: 0.009, prevalence: 0.026}
      - {name: DME6, heritability: 0.008, prevalence: 0.017}

  # Table 3, figure 7: pure triples, five quantiles of each.
  - name: table-3
    defaults: {variants: 100, cases: 800, model: pure, order: 3, quantile: [1, 2, 3, 4, 5]}
    cohorts:
      - {name: DM1, maf: 0.2, heritability: 0.025}
      - {name: DM2, maf: 0.2, heritability: 0.05}
      - {name: DM3, maf: 0.2, heritability: 0.1}
      - {name: DM4, maf: 0.2, heritability: 0.2}
      - {name: DM5, maf: 0.4, heritability: 0.025}
      - {name: DM6, maf: 0.4, heritability: 0.05}
      - {name: DM7, maf: 0.4, heritability: 0.1}
      - {name: DM8, maf: 0.4, heritability: 0.2}
