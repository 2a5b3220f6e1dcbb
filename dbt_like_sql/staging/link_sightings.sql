-- One row for each day on which an anonymous id and a user id stand together in a log.
with sightings as (
    {% for source in ('clicks', 'conversions', 'identities') %}
        select
            day,
            anonymous_id,
            user_id,
            timestamp
        from {{ ref(source) }}
        where anonymous_id is not null
        {% if not loop.last %}union all{% endif %}
    {% endfor %}
)

select
    day,
    anonymous_id,
    user_id,
    min(timestamp) as first_seen
from sightings
group by all
