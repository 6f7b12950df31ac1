-- Queries that suit a general-purpose analytic engine, in Druid SQL. docs/benchmarks.md has the data and the rules.
-- Each gives few rows, so that no client's parsing is timed. {rows / 7} is a seventh of the table's rows.

-- name: g1_tpch_q1
SELECT l_returnflag, l_linestatus, SUM(l_quantity) AS sum_qty, SUM(l_extendedprice) AS sum_base_price,
  SUM(l_extendedprice * (1 - l_discount)) AS sum_disc_price,
  SUM(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS sum_charge,
  AVG(l_quantity) AS avg_qty, AVG(l_extendedprice) AS avg_price, AVG(l_discount) AS avg_disc, COUNT(*) AS n
FROM lineitem
WHERE __time < TIMESTAMP '1998-09-03 00:00:00'
GROUP BY 1, 2
ORDER BY 1, 2;

-- name: g2_tpch_q6
SELECT SUM(l_extendedprice * l_discount) AS revenue
FROM lineitem
WHERE __time >= TIMESTAMP '1994-01-01 00:00:00' AND __time < TIMESTAMP '1995-01-01 00:00:00'
  AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24;

-- name: g3_groupby_expression
SELECT FLOOR(l_extendedprice * (1 - l_discount) / 1000) AS band, COUNT(*) AS n, SUM(l_quantity) AS sum_qty
FROM lineitem
GROUP BY 1
ORDER BY 1;

-- name: g4_groupby_numeric
SELECT l_partkey, SUM(l_quantity) AS sum_qty, COUNT(*) AS n, MAX(l_extendedprice) AS max_price
FROM lineitem
GROUP BY 1
ORDER BY 2 DESC, 1
LIMIT 100;

-- name: g5_regexp
SELECT l_returnflag, COUNT(*) AS n
FROM lineitem
WHERE REGEXP_LIKE(l_comment, '(quick|bold|final)(ly)? [a-z]+ (requests|deposits|accounts)')
GROUP BY 1
ORDER BY 1;

-- The middle of two years' rows. Rows that tie are equal, so OFFSET has one right answer.
-- name: g6_sort
SELECT l_extendedprice, l_orderkey, l_partkey
FROM lineitem
WHERE __time >= TIMESTAMP '1994-01-01 00:00:00' AND __time < TIMESTAMP '1996-01-01 00:00:00'
ORDER BY 1 DESC, 2, 3
LIMIT 100 OFFSET {rows / 7};

-- name: g7_window
SELECT l_quantity, COUNT(*) AS n, SUM(price_rank) AS sum_rank, SUM(running_qty) AS sum_running
FROM (
  SELECT l_quantity,
    RANK() OVER (PARTITION BY l_suppkey ORDER BY l_extendedprice DESC) AS price_rank,
    SUM(l_quantity) OVER (PARTITION BY l_suppkey ORDER BY l_extendedprice DESC) AS running_qty
  FROM lineitem
  WHERE __time >= TIMESTAMP '1994-01-01 00:00:00' AND __time < TIMESTAMP '1995-01-01 00:00:00'
) AS ranked
GROUP BY 1
ORDER BY 1;

-- name: g8_join
SELECT o.o_orderpriority, l.l_returnflag, COUNT(*) AS n, SUM(l.l_extendedprice * (1 - l.l_discount)) AS revenue
FROM lineitem l
INNER JOIN orders o ON l.l_orderkey = o.o_orderkey
GROUP BY 1, 2
ORDER BY 1, 2;

-- name: g9_nested_filter
SELECT JSON_VALUE(l_shipping, '$.carrier') AS carrier, COUNT(*) AS n, SUM(l_quantity) AS sum_qty
FROM lineitem
WHERE JSON_VALUE(l_shipping, '$.parcel.kind') = 'drum'
  AND JSON_VALUE(l_shipping, '$.parcel.grams' RETURNING BIGINT) > 3000
GROUP BY 1
ORDER BY 1;
