-- One row a day and variant of the largest experiments that have no file, and several variants.
-- sqlfluff:templater:jinja:context:declared:["lp"]
-- sqlfluff:templater:jinja:context:most:200
with undeclared as (
    select * from {{ ref('daily_visitors') }}
    where trim(variant) <> '' and experiment not in {{ declared | literals }}
),

largest as (
    select experiment from undeclared
    group by experiment
    having count(distinct variant) > 1
    order by sum(visitors) desc, experiment asc
    limit {{ most }}
)

select undeclared.*
from undeclared
semi join largest on undeclared.experiment = largest.experiment
