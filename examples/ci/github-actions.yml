# Copy to .github/workflows/loadout.yml. The runner needs loadout on its PATH:
# set the repository variable LOADOUT_SOURCE to a git URL of its source.
name: loadout

on:
  pull_request:
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

env:
  LOADOUT_SOURCE: ${{ vars.LOADOUT_SOURCE }}
  GH_TOKEN: ${{ github.token }}

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      - name: Install loadout
        run: |
          git clone --depth 1 "$LOADOUT_SOURCE" "$RUNNER_TEMP/loadout"
          go install -C "$RUNNER_TEMP/loadout" ./cmd/loadout
      - name: Check that the committed files match the manifest
        run: loadout plan --check --frozen --markdown >"$RUNNER_TEMP/plan.md"
      - name: Say what differs
        if: failure() && github.event.pull_request.head.repo.full_name == github.repository
        env:
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/plan.md"

  update:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      - name: Install loadout
        run: |
          git clone --depth 1 "$LOADOUT_SOURCE" "$RUNNER_TEMP/loadout"
          go install -C "$RUNNER_TEMP/loadout" ./cmd/loadout
      - name: Move the pins and open a pull request
        run: |
          loadout update
          if git diff --quiet; then exit 0; fi
          loadout plan --markdown >"$RUNNER_TEMP/plan.md"
          loadout apply --yes
          git switch -C loadout-updates
          git add --all
          git -c user.name=loadout -c user.email=loadout@example.com commit -m "Update agent extensions"
          git push --force origin loadout-updates
          gh pr create --title "Update agent extensions" --body-file "$RUNNER_TEMP/plan.md" ||
            gh pr edit loadout-updates --body-file "$RUNNER_TEMP/plan.md"
