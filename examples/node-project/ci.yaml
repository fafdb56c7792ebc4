# Checks a Node project out, builds it once, and tests what was built on several versions of Node.
# With this folder in place of the repository:
#   ebbtide run ci.yaml --checkout . --environment docker --artifacts /tmp/prices
name: prices-ci
params:
  ref: { type: string, default: main }
environment: kubernetes
timeout: 10m

tasks:
  build:
    image: node:22
    checkout:
      repo: https://git.example.com/shop/prices.git
      ref: ${{ params.ref }}
    cache: { keyFiles: [package-lock.json], paths: [.npm] }
    steps:
      - run: npm ci --cache .npm --prefer-offline --no-audit --no-update-notifier
      - run: node build.js
    artifacts: [dist, test, package.json]

  test:
    needs: [build]
    matrix: { node: [20, 22] }
    image: node:${{ matrix.node }}
    steps:
      - run: node --test --test-reporter=junit --test-reporter-destination=report.xml --test-reporter=spec --test-reporter-destination=stdout
    artifacts: [report.xml] # kept when a test fails, too
