-- Every click, and whether it is kept: it is judged as an experiment's first click would be.
-- sqlfluff:templater:jinja:context:columns:["user_id"]
-- sqlfluff:templater:jinja:context:is_kept:true
with logged as (
    select
        {% for name in people.attributes -%}
            {{ attribute(name) }} as {{ people.on_click(name) }},
        {% endfor -%}
        clicks.*
    from {{ ref('clicks') }} as clicks
)

select
    {{ columns | map('identifier') | join(', ') }},
    {{ is_kept }} as _is_kept
from {{ with_attributes('logged') }} as clicked  -- noqa: AL05
