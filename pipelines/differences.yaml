# Why figures differ from the papers': each experiment varies one thing that a paper leaves open.
#
#   epistream power pipelines/differences.yaml --out results/differences
analyses: {score: [hsic-cr, k2, g], top: 1, no-ld-guard: true, no-test: true}

experiments:
  # HSIC-CR's hardest five again, on three times as many cohorts.
  - name: more-cohorts
    replicates: 300
    cohorts: {name: the hardest five, model: DNME-6..10, variants: 1000, cases: [200, 400]}

  # Its two hard three-way models. GAMETES draws the tables at random, and the paper's are not in its text.
  - name: other-tables
    replicates: 40
    defaults: {variants: 100, cases: 800, model: pure, order: 3, heritability: 0.025, maf: [0.2, 0.4], quantile: [1, 2, 3, 4, 5]}
    cohorts:
      - {name: seed 2, model-seed: 2}
      - {name: seed 3, model-seed: 3}
      - {name: seed 4, model-seed: 4}
      - {name: prevalence 0.5, prevalence: 0.5}
      - {name: prevalence 0.3, prevalence: 0.3}

  # FHSA-SED's text gives no sample size. The five weakest models depend on it most.
  - name: sample-size
    cohorts: {model: DME-1..5, variants: [100, 1000], cases: [800, 1000, 1500, 2000]}
    analyses: &fhsa-sed
      {score: [k2, gini], top: 100, assoc-test: modified-g, alpha: 0.01, no-phantom-check: true, no-structure-check: true}

  # FHSA-SED's test passes more false pairs than its stated level allows. This loosens ours to match.
  - name: threshold
    cohorts: {model: DME-1..4, variants: 100, cases: 800}
    analyses: {<<: *fhsa-sed, alpha: [0.01, 0.1, 1]}

  # FHSA-SED stops when it meets the true pair, which takes ours about 500 evaluations on these models.
  - name: stopping
    cohorts: {model: DME-7..10, variants: 100, cases: 800}
    analyses: {<<: *fhsa-sed, search: harmony, evaluations: [500, 4500]}
