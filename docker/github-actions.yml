# Gates merges on the scenarios in scenarios/. Copy to .github/workflows/, and set the repository
# variable BENCH_IMAGE to where you pushed the slim image.
name: Scenarios

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  scenarios:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Run the scenarios
        env:
          BENCH_IMAGE: ${{ vars.BENCH_IMAGE }}
        run: |
          mkdir -p results
          docker run --rm --user "$(id -u):$(id -g)" -v "$PWD:/work:ro" -v "$PWD/results:/work/results" \
            "$BENCH_IMAGE" run scenarios --out results
      - name: Show the JUnit results
        if: ${{ !cancelled() }}
        uses: test-summary/action@v2
        with:
          paths: results/junit.xml
      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: bench-reports
          path: results
