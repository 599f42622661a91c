format: jb-book
root: index
parts:
  - caption: What we found
    chapters:
      - file: worlds
      - file: panel
      - file: claims
      - file: figures
  - caption: Setting
    chapters:
      - file: data
      - file: methods
      - file: glossary
  - caption: Tutorials
    chapters:
      - file: manual/getting-started
      - file: tutorial_fit
      - file: tutorial_method
  - caption: Zhou 2020
    chapters:
      - file: zhou_method
      - file: zhou_complete
      - file: zhou_single
      - file: zhou_incomplete
      - file: zhou_ablations
      - file: zhou_parameters
      - file: zhou_regions
      - file: zhou_reduction
  - caption: Dong 2021
    chapters:
      - file: dong_method
      - file: dong_results
      - file: dong_time
      - file: dong_parameters
      - file: dong_ranks
      - file: dong_convergence
      - file: dong_ablation
  - caption: Beyond the papers
    chapters:
      - file: beyond_ordinary
      - file: beyond_tuning
      - file: beyond_gaps
      - file: beyond_modalities
      - file: beyond_next_test
      - file: beyond_sites
  - caption: Reproducibility report
    chapters:
      - file: report/departures
      - file: reproducibility
      - file: report/references
  - caption: Manual
    chapters:
      - file: manual/install
      - file: manual/own-cohort
      - file: manual/real-cohort
      - file: manual/adni
      - file: manual/report
      - file: manual/decisions
      - file: manual/saved-models
      - file: manual/python
      - file: manual/building
      - file: manual/speed
      - file: manual/architecture
  - caption: Reference
    chapters:
      - file: manual/commands
      - file: reference/study-file
      - file: reference/mlslib
      - file: reference/cohort
      - file: reference/evaluation
      - file: reference/plotting
      - file: reference/baselines
      - file: reference/internals
