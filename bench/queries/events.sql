-- Dashboard queries over the events clickstream, in Druid SQL. docs/benchmarks.md has the data and the rules.
-- Query context: useApproximateTopN = false, useApproximateCountDistinct = false.
-- class: index = a selective string filter suits bitmap indexes; scan = they help little or not at all.
-- also in DIALECT = another spelling for that engine. All are timed, and its fastest counts.

-- name: e01_timeseries_filtered
-- class: index
SELECT TIME_FLOOR(__time, 'PT1H') AS bucket, COUNT(*) AS n, SUM(bytes) AS total_bytes
FROM events
WHERE __time >= TIMESTAMP '2025-01-24 00:00:00' AND __time < TIMESTAMP '2025-01-31 00:00:00'
  AND country = 'C003' AND event_type = 'click'
GROUP BY 1
ORDER BY 1;

-- name: e02_timeseries_all
-- class: scan
SELECT TIME_FLOOR(__time, 'PT1H') AS bucket, COUNT(*) AS n, SUM(revenue) AS total_revenue, AVG(latency_ms) AS avg_latency
FROM events
GROUP BY 1
ORDER BY 1;

-- name: e03_topn_low
-- class: scan
SELECT country, SUM(bytes) AS total_bytes
FROM events
GROUP BY 1
ORDER BY 2 DESC
LIMIT 10;

-- name: e04_topn_high
-- class: scan
SELECT url, COUNT(*) AS n
FROM events
WHERE __time >= TIMESTAMP '2025-01-24 00:00:00' AND __time < TIMESTAMP '2025-01-31 00:00:00'
  AND device <> 'bot'
GROUP BY 1
ORDER BY 2 DESC
LIMIT 100;

-- name: e05_groupby_multi
-- class: scan
SELECT country, device, event_type, COUNT(*) AS n, SUM(bytes) AS total_bytes, MAX(latency_ms) AS max_latency
FROM events
GROUP BY 1, 2, 3
ORDER BY 4 DESC, 1, 2, 3
LIMIT 100;

-- name: e06_filter_and
-- class: index
SELECT COUNT(*) AS n, SUM(bytes) AS total_bytes
FROM events
WHERE city = 'city00020' AND browser = 'browser01' AND event_type = 'click';

-- name: e07_filter_or_in
-- class: index
SELECT TIME_FLOOR(__time, 'P1D') AS bucket, COUNT(*) AS n, SUM(revenue) AS total_revenue
FROM events
WHERE campaign IN ('cmp0100', 'cmp0200', 'cmp0300', 'cmp0400', 'cmp0500')
   OR referrer IN ('site50.example', 'site500.example')
GROUP BY 1
ORDER BY 1;

-- name: e08_like
-- class: scan
SELECT device, COUNT(*) AS n
FROM events
WHERE url LIKE '%/sport/%item-1%'
GROUP BY 1
ORDER BY 1;

-- name: e09_numeric_range
-- class: scan
SELECT status, COUNT(*) AS n, AVG(bytes) AS avg_bytes
FROM events
WHERE latency_ms > 200 AND bytes BETWEEN 2000 AND 50000
GROUP BY 1
ORDER BY 1;

-- name: e10_distinct_exact
-- class: scan
SELECT device, COUNT(DISTINCT user_id) AS uniques
FROM events
WHERE event_type = 'click'
GROUP BY 1
ORDER BY 1;

-- name: e11_distinct_approx
-- class: scan
SELECT TIME_FLOOR(__time, 'P1D') AS bucket, APPROX_COUNT_DISTINCT_DS_HLL(user_id) AS uniques
FROM events
GROUP BY 1
ORDER BY 1;
-- also in clickhouse:
SELECT toStartOfDay(__time) AS bucket, uniqHLL12(user_id) AS uniques
FROM events
GROUP BY 1
ORDER BY 1;

-- name: e12_quantile
-- class: scan
SELECT browser, APPROX_QUANTILE_DS(latency_ms, 0.95) AS p95
FROM events
WHERE __time >= TIMESTAMP '2025-01-24 00:00:00' AND __time < TIMESTAMP '2025-01-31 00:00:00'
GROUP BY 1
ORDER BY 1;
-- also in duckdb:
SELECT browser, approx_quantile(latency_ms, 0.95) AS p95
FROM events
WHERE __time >= TIMESTAMP '2025-01-24 00:00:00' AND __time < TIMESTAMP '2025-01-31 00:00:00'
GROUP BY 1
ORDER BY 1;
-- also in clickhouse:
SELECT browser, quantileTiming(0.95)(latency_ms) AS p95
FROM events
WHERE __time >= TIMESTAMP '2025-01-24 00:00:00' AND __time < TIMESTAMP '2025-01-31 00:00:00'
GROUP BY 1
ORDER BY 1;

-- name: e13_latest
-- class: index
SELECT __time, user_id, url, country, revenue
FROM events
WHERE event_type = 'purchase' AND device = 'tablet'
ORDER BY __time DESC
LIMIT 100;

-- name: e14_needle_string
-- class: index
SELECT __time, event_type, url, latency_ms
FROM events
WHERE user_id = 'u660fb4a0'
ORDER BY __time;

-- name: e15_needle_long
-- class: scan
SELECT __time, user_id, url, status
FROM events
WHERE request_id = 3228913858555182658;

-- name: e16_groupby_high
-- class: scan
SELECT user_id, COUNT(*) AS n, SUM(bytes) AS total_bytes
FROM events
GROUP BY 1
ORDER BY 3 DESC, 1
LIMIT 100;

-- name: e17_groupby_pair
-- class: scan
SELECT user_id, url, COUNT(*) AS n
FROM events
WHERE __time >= TIMESTAMP '2025-01-24 00:00:00' AND __time < TIMESTAMP '2025-01-31 00:00:00'
GROUP BY 1, 2
ORDER BY 3 DESC, 1, 2
LIMIT 100;

-- name: e18_join
-- class: scan
SELECT c.advertiser, COUNT(*) AS n, SUM(e.revenue) AS total_revenue
FROM events e
INNER JOIN campaigns c ON e.campaign = c.campaign
WHERE c.channel IN ('search', 'social')
GROUP BY 1
ORDER BY 3 DESC, 1
LIMIT 20;
