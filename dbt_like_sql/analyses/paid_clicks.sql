-- One row a day and value of the attribute that names a click's channel: its clicks.
-- sqlfluff:templater:jinja:context:named_by:utm_source
select
    day,
    {{ named_by | identifier }} as label,
    count(*) as clicks
from ({{ clicks }}) as clicks
where day >= {{ first_day | literal }}::date
group by all
