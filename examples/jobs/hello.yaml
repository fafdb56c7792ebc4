# yaml-language-server: $schema=../../schema/job.schema.json
name: hello
params:
  who: { default: world }
env:
  WHO: ${{ params.who }}
steps:
  - name: write
    run: echo "Hello, $WHO" > greeting
  - name: read
    run: cat greeting
