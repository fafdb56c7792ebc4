# Splits a day's orders into shards, sums each on its own, and adds the sums up.
#   ebbtide run examples/jobs/fan-out.yaml --param orders=50000
# On a server, `ebbtide rerun RUN --failed` repeats only the shards that failed, and the total.
name: fan-out
description: Sums a day's orders in parallel shards
params:
  orders: { type: integer, default: 10000 }
retries: 1

tasks:
  plan:
    env:
      ORDERS: ${{ params.orders }}
    outputs: [day, size]
    steps:
      - name: size the shards
        run: |
          echo "day=${EBBTIDE_SCHEDULED_AT%T*}" >> "$EBBTIDE_OUTPUT"
          echo "size=$(((ORDERS + 3) / 4))" >> "$EBBTIDE_OUTPUT"

  sum:
    needs: [plan]
    matrix:
      shard: [0, 1, 2, 3]
      maxParallel: 2
    env:
      ORDERS: ${{ params.orders }}
      SIZE: ${{ tasks.plan.outputs.size }}
      SHARD: ${{ matrix.shard }}
    outputs: [cents]
    steps:
      - name: fetch
        # Made-up orders, in place of a query: order n is worth n % 100 cents.
        run: |
          awk -v from="$((SHARD * SIZE + 1))" -v size="$SIZE" -v last="$ORDERS" \
            'BEGIN { for (n = from; n < from + size && n <= last; n++) print n "," n % 100 }' > orders.csv
      - name: sum
        run: |
          awk 'END { print NR, "orders" }' orders.csv
          awk -F, '{ sum += $2 } END { printf "cents=%d\n", sum }' orders.csv >> "$EBBTIDE_OUTPUT"

  total:
    needs: [sum]
    env:
      DAY: ${{ tasks.plan.outputs.day }}
      SUMS: ${{ tasks.sum.outputs.cents }} # of a matrix, a JSON list
    steps:
      - name: add up
        run: |
          echo "$SUMS" | tr -c '0-9' '\n' | awk -v day="$DAY" '{ sum += $1 } END { printf "%s: %d cents\n", day, sum }'

  alert:
    needs: [total]
    when: failure
    steps:
      - run: echo "the orders of $EBBTIDE_SCHEDULED_AT were not summed"
