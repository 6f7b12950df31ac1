INSERT INTO hires
SELECT TIME_PARSE(started) AS __time, dock, bike, minutes
FROM TABLE(EXTERN(
  '{"type": "inline", "data": "2024-05-01T08:30:00,park,town,3\n2024-05-03T07:00:00,quay,cargo,9"}',
  '{"type": "csv", "columns": ["started", "dock", "bike", "minutes"]}'))
  EXTEND (started VARCHAR, dock VARCHAR, bike VARCHAR, minutes BIGINT)
PARTITIONED BY HOUR
