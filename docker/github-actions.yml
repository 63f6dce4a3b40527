# Gates merges on the scenarios in scenarios/. Copy to .github/workflows/, and set the repository variable
# BENCH_IMAGE to where you pushed the slim image. To test your ROS packages, set it to the ROS image, and set
# BENCH_COMMAND to `test-package scenario:=scenarios out:=results`. docs/docker.md covers private images.
name: Scenarios

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  packages: read

jobs:
  scenarios:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Log in to GitHub's registry
        if: ${{ startsWith(vars.BENCH_IMAGE, 'ghcr.io/') }}
        uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Log in to another private registry
        if: ${{ vars.BENCH_REGISTRY }}
        uses: docker/login-action@v3
        with:
          registry: ${{ vars.BENCH_REGISTRY }}
          username: ${{ vars.BENCH_REGISTRY_USER }}
          password: ${{ secrets.BENCH_REGISTRY_TOKEN }}
      - name: Run the scenarios
        env:
          BENCH_IMAGE: ${{ vars.BENCH_IMAGE }}
          BENCH_COMMAND: ${{ vars.BENCH_COMMAND || 'run scenarios --out results' }}
        run: |
          mkdir -p results
          read -ra words <<< "$BENCH_COMMAND"
          docker run --rm --network none --user "$(id -u):$(id -g)" \
            -v "$PWD:/work:ro" -v "$PWD/results:/work/results" "$BENCH_IMAGE" "${words[@]}"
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
