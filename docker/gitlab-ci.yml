# Gates merges on the scenarios in scenarios/. Add to .gitlab-ci.yml, and set the CI variable
# BENCH_IMAGE to where you pushed the slim image.
scenarios:
  image:
    name: $BENCH_IMAGE
    entrypoint: [""]
  script:
    - bench run scenarios --out results
  artifacts:
    when: always
    expose_as: Bench reports
    paths: [results/]
    reports:
      junit: results/junit.xml
