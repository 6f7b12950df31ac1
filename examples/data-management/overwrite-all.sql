REPLACE INTO hires OVERWRITE ALL
SELECT __time, dock, bike, minutes FROM hires WHERE minutes >= 10
PARTITIONED BY MONTH
