-- What only MySQL has.
CREATE TABLE modern (
  id INT PRIMARY KEY, name VARCHAR(20) COLLATE utf8mb4_0900_as_cs, document JSON, at POINT NOT NULL SRID 4326,
  plain INT COLUMN_FORMAT FIXED, present INT AS (id + 1) STORED NOT NULL,
  UNIQUE KEY folded ((LOWER(name))), KEY members ((CAST(document->'$.ids' AS UNSIGNED ARRAY))), KEY unseen (name) INVISIBLE,
  FULLTEXT KEY grams (name) WITH PARSER ngram, SPATIAL KEY (at),
  CONSTRAINT wish CHECK (id > 100) NOT ENFORCED
) STATS_SAMPLE_PAGES = 30;
INSERT INTO modern (id, document, at) VALUES (1, '{"ids": [1, 2]}', ST_SRID(POINT(10, 50), 4326));
SET sql_generate_invisible_primary_key = ON;
CREATE TABLE given_a_key (n INT);
INSERT INTO given_a_key VALUES (1), (1);
