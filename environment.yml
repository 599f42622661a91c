name: mlslib
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - -r requirements.txt
      - -e .
