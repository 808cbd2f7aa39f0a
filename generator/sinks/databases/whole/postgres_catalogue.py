"""The questions that the load of a whole database asks of PostgreSQL's catalogue."""

from generator.schema.declarations import STAGED

RELATIONS = ("table", "view", "materialized view", "foreign table")

#: Schemas, extensions and what stands by itself in a schema, oldest first: the kind, the name and the schema.
OBJECTS = """
SELECT replace(replace(type, 'composite ', ''), ' object', ''), identity,
  (SELECT nspname FROM pg_namespace WHERE oid = home)
FROM (
  SELECT classid, objid, refobjid AS home FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass
  UNION SELECT tableoid, oid, NULL FROM pg_namespace
) o, pg_identify_object(classid, objid, 0)
WHERE objid >= 16384 AND NOT EXISTS (
  SELECT FROM pg_depend d WHERE (d.classid, d.objid, d.objsubid) = (o.classid, o.objid, 0)
  AND deptype IN ('e', 'i'))
ORDER BY objid
"""
#: The tables of an unfinished load that leave autovacuum to the server's setting.
AUTOVACUUMED = f"""
SELECT c.oid AS id FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname ^@ '{STAGED}' AND relkind = 'r'
AND NOT EXISTS (SELECT FROM unnest(reloptions) option WHERE option ^@ 'autovacuum_enabled=')
"""
#: A row if the table $1 holds its rows itself, as a partitioned one doesn't.
IS_PLAIN = "SELECT FROM pg_class WHERE oid = $1::regclass AND relkind = 'r'"
#: The foreign keys in the schemas $1 that are not validated, those of the largest tables first: the table,
#: the key, the rows of the larger side, and whether both sides are cheap to read in the key's order.
UNCHECKED = """
SELECT conrelid::regclass::text, quote_ident(conname), greatest(c.reltuples, p.reltuples, 0)::bigint,
  c.relallvisible >= 0.9 * c.relpages
  AND (p.relallvisible >= 0.9 * p.relpages OR p.reltuples < c.reltuples / 4)
  AND EXISTS (
    SELECT FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_am a ON a.oid = i.relam
    WHERE indrelid = conrelid AND amname = 'btree' AND indpred IS NULL
    AND (indkey::int2[])[0:cardinality(conkey) - 1] @> conkey)
FROM pg_constraint JOIN pg_namespace n ON n.oid = connamespace
JOIN pg_class c ON c.oid = conrelid JOIN pg_class p ON p.oid = confrelid
WHERE nspname = ANY($1) AND contype = 'f' AND NOT convalidated AND conparentid = 0
ORDER BY pg_relation_size(conrelid) DESC, 1, 2
"""
#: The sequences of the table $1 that are narrower than their columns, and those columns' types.
NARROW_SEQUENCES = """
SELECT seqrelid::regclass::text, atttypid::regtype::text FROM pg_attrdef f
JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
JOIN pg_depend ON classid = f.tableoid AND objid = f.oid AND refclassid = 'pg_class'::regclass
JOIN pg_sequence ON seqrelid = refobjid JOIN pg_type t ON t.oid = seqtypid
WHERE adrelid = $1::regclass AND atttypid IN ('int4'::regtype, 'int8'::regtype) AND typlen < attlen
"""
#: The materialized views that read the tables $1, also by way of other views. Each follows those it reads.
MATERIALIZED = """
WITH RECURSIVE readers(id, path) AS (
  SELECT unnest($1::text[])::regclass::oid, '{}'::oid[]
  UNION SELECT ev_class, path || id FROM readers
  JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = id
  JOIN pg_rewrite r ON (classid, objid) = (r.tableoid, r.oid)
  WHERE ev_type = '1' AND ev_class <> ALL(path || id))
SELECT id::regclass::text FROM readers JOIN pg_class c ON c.oid = id WHERE relkind = 'm'
GROUP BY id ORDER BY max(cardinality(path)), 1
"""
#: For the tables $1, their partitions and the tables that inherit from them, the SQL that suspends and
#: restores each foreign key from or to them, and each of their triggers and rules.
SUSPENDED = """
WITH RECURSIVE tables(oid) AS (
  SELECT unnest($1::text[])::regclass::oid
  UNION SELECT inhrelid FROM pg_inherits JOIN tables ON inhparent = oid)
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
  format('ALTER TABLE %1$s ADD CONSTRAINT %2$I %3$s; COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
    conrelid::regclass, conname, pg_get_constraintdef(oid), obj_description(oid, 'pg_constraint'))
FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
AND (conrelid IN (TABLE tables) OR confrelid IN (TABLE tables))
UNION ALL SELECT format('ALTER TABLE ONLY %s DISABLE %s %I', owner::regclass, kind, name),
  format('ALTER TABLE ONLY %s ENABLE %s %s %I', owner::regclass,
    CASE enabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, kind, name)
FROM (
  SELECT tgrelid, 'TRIGGER', tgname, tgenabled FROM pg_trigger WHERE NOT tgisinternal
  UNION ALL SELECT ev_class, 'RULE', rulename, ev_enabled FROM pg_rewrite
) o(owner, kind, name, enabled) WHERE owner IN (TABLE tables) AND enabled <> 'D'
"""
