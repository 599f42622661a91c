name: mlslib
channels:
  - conda-forge
dependencies:
  # The newest Python that every supported platform can use.
  - python=3.13
  - pip
  - pip:
      - -c requirements.txt
      - -e .[book,cluster,test]
