-- The workloads' tables as a user of ClickHouse would declare them: the narrowest types, and
-- LowCardinality for strings of at most 20,000 values. Each key gives the order of the generated rows.

CREATE TABLE lineorder (
  __time DateTime('UTC'),
  lo_orderkey UInt32, lo_linenumber UInt8, lo_custkey UInt32, lo_suppkey UInt32, lo_partkey UInt32,
  lo_quantity UInt8, lo_discount UInt8, lo_tax UInt8,
  lo_extendedprice UInt32, lo_revenue UInt32, lo_supplycost UInt32,
  lo_orderpriority LowCardinality(String), lo_shipmode LowCardinality(String),
  c_mktsegment LowCardinality(String), c_name String,
  c_region LowCardinality(String), c_nation LowCardinality(String), c_city LowCardinality(String),
  s_name LowCardinality(String),
  s_region LowCardinality(String), s_nation LowCardinality(String), s_city LowCardinality(String),
  p_mfgr LowCardinality(String), p_category LowCardinality(String), p_brand LowCardinality(String),
  p_size UInt8
) ENGINE = MergeTree ORDER BY (__time, lo_orderkey, lo_linenumber);

CREATE TABLE events (
  __time DateTime64(3, 'UTC'),
  event_type LowCardinality(String), user_id String, device LowCardinality(String),
  browser LowCardinality(String), city LowCardinality(String), country LowCardinality(String),
  referrer LowCardinality(Nullable(String)), campaign LowCardinality(String), url String,
  request_id UInt64, status UInt16, latency_ms UInt32, bytes UInt32, revenue Float64
) ENGINE = MergeTree ORDER BY __time;

CREATE TABLE campaigns (
  __time DateTime('UTC'),
  campaign LowCardinality(String), advertiser LowCardinality(String), channel LowCardinality(String)
) ENGINE = MergeTree ORDER BY (__time, campaign);

CREATE TABLE lineitem (
  __time DateTime64(3, 'UTC'),
  l_orderkey UInt32, l_partkey UInt32, l_suppkey UInt32, l_quantity UInt8,
  l_extendedprice Float64, l_discount Float64, l_tax Float64,
  l_returnflag LowCardinality(String), l_linestatus LowCardinality(String), l_comment String,
  l_shipping Tuple(carrier LowCardinality(String), parcel Tuple(kind LowCardinality(String), grams UInt32))
) ENGINE = MergeTree ORDER BY __time;

CREATE TABLE orders (
  __time DateTime64(3, 'UTC'),
  o_orderkey UInt32, o_custkey UInt32, o_orderpriority LowCardinality(String)
) ENGINE = MergeTree ORDER BY __time;
