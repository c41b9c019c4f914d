site_name: Teeter
site_description: Block-stacking games as multi-agent reinforcement-learning environments
site_dir: build/site
use_directory_urls: false
exclude_docs: /site/**/*.py*
hooks: [docs/site/hooks.py]

# A broken link, or a page that is missing from `nav`, fails the build.
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /files/

nav:
  - Teeter: index.md
  - glossary.md
  - Games: [jenga.md, agnej.md, domino_tower.md, wreck_that_tower.md]
  - Using it: [training.md, opponents.md, planning.md, networks.md, research.md, puzzles.md, language_models.md, other_trainers.md, play.md, pictures.md]
  - Notebooks:
      - files/notebooks/1_tour.ipynb.md
      - files/notebooks/2_training.ipynb.md
      - files/notebooks/3_your_own_agent.ipynb.md
  - Reference: [interface.md, reference.md, changelog.md]
  - Physics and measurements: [physics.md, fidelity.md, speed.md, results.md]
  - The code: [architecture.md, adding_a_game.md, contributing.md]

theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from another site.
extra_css: [site/style.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true, pygments_style: friendly}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_source: false
            show_bases: false
            show_if_no_docstring: true
            members_order: source
            filters: ["!^_"]
            docstring_options: {warn_missing_types: false}
