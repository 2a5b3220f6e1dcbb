-- One row a person whom a campaign study reads: everyone, unless they are too many.
-- Clickers, new clickers and the rest are each sampled alone, and `weight` is how many a person
-- stands for. Visitors have a sample of their own, and one who is only in that weighs 0.
-- The lots are drawn by MD5 which, unlike `hash`, is alike in every release.
-- sqlfluff:templater:jinja:context:max_clickers:1000
-- sqlfluff:templater:jinja:context:max_controls:1000
with people as materialized (
    select
        person,
        bool_or(elapsed < 0) as is_known,
        bool_or(is_exposure and elapsed >= 0) as clicked,
        bool_or(is_visit and elapsed >= 0) as visited
    from campaign_events
    group by person
    having is_known or clicked
),

kinds as (
    select
        is_known,
        clicked,
        count(*) as size,
        if(clicked, {{ max_clickers }}, {{ max_controls }}) / count(*) as share,
        {{ max_controls }} / sum(count_if(is_known and visited)) over () as visitor_share
    from people
    group by is_known, clicked
),

drawn as (
    select
        people.person,
        kinds.is_known,
        kinds.clicked,
        kinds.size,
        md5_number(people.person) / pow(2, 128) as lot,
        lot < kinds.share as is_drawn,
        people.is_known and people.visited and lot < kinds.visitor_share as is_visitor
    from people
    inner join kinds on people.is_known = kinds.is_known and people.clicked = kinds.clicked
    where is_drawn or is_visitor
)

select
    person,
    is_visitor,
    if(is_drawn, size / count_if(is_drawn) over (partition by is_known, clicked), 0) as weight
from drawn
