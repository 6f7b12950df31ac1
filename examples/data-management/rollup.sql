INSERT INTO by_minute
SELECT FLOOR(TIME_PARSE(started) TO MINUTE) AS __time, dock, COUNT(*) AS hires, SUM(minutes) AS minutes
FROM TABLE(EXTERN('{"type": "local", "files": ["hires.jsonl"]}', '{"type": "json"}'))
  EXTEND (started VARCHAR, dock VARCHAR, minutes BIGINT)
GROUP BY 1, 2
PARTITIONED BY DAY
