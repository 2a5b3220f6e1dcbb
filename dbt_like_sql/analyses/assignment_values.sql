-- One row a value of an attribute that nearly fixes the variant, for the largest values.
-- `sampled_clicks` has the clicks of one person in `stride`; `on_user` names what they lack.
-- sqlfluff:templater:jinja:context:on_user:["plan"]
-- sqlfluff:templater:jinja:context:shown:["variant"]
-- sqlfluff:templater:jinja:context:experiment:lp
-- sqlfluff:templater:jinja:context:days:["2026-03-01"]
-- sqlfluff:templater:jinja:context:sampled_clicks:from clicks
with described as (
    select
        {% for name in on_user -%}
            users.{{ name | identifier }},
        {% endfor -%}
        sampled.*
    from ({{ sampled_clicks }}) as sampled
    {% if on_user -%}
        asof left join {{ ref('user_attributes') }} as users
            on
                sampled.user_id = users.user_id
                and sampled.timestamp >= coalesce(users.timestamp, '-infinity')
    {% endif -%}
    where
        sampled.experiment = {{ experiment | literal }}
        and sampled.day::varchar in {{ days | literals }}
),

seen as materialized (
    select
        attribute,
        value,
        shown_variant,
        user_id,
        min(timestamp) as first_seen,
        max(timestamp) as last_seen
    from (
        select
            user_id,
            timestamp,
            concat_ws('/', {{ shown | map('identifier') | join(', ') }}) as shown_variant,
            unnest({{ attributes | literals }}) as attribute,
            unnest([{{ attributes | map('identifier') | join(', ') }}]) as value
        from described
    ) as pairs
    where value <> '' and shown_variant <> ''
    group by all
),

cells as (
    select
        attribute,
        value,
        shown_variant,
        count(*) as users,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen,
        sum(count(*)) over (partition by attribute, shown_variant)
        / sum(count(*)) over (partition by attribute) as variant_share
    from seen
    group by attribute, value, shown_variant
),

by_value as materialized (
    select
        attribute,
        value,
        arg_max(shown_variant, (users, shown_variant)) as variant,
        sum(users) as value_users,
        sum(users) - sum(users * users) / sum(users) as discord,
        sum(users * (1 - variant_share)) as unlike,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen
    from cells
    group by all
),

-- Two users with one value differ in variant a tenth as often as any two users do, and values are
-- shared by three users or more: a session or a device is one person's.
telling as (
    select attribute from by_value
    group by all
    having
        sum(value_users - 1) * sum(unlike) / sum(value_users) > greatest(20, 10 * sum(discord))
        and {{ stride }} * sum(value_users * (value_users - 1)) >= 2 * sum(value_users)
),

-- Had the values been randomised, users with several would often meet several variants.
movers as (
    select
        attribute,
        count(*) as movers,
        count(*) filter (variants > 1) as crossers
    from (
        select
            seen.attribute,
            count(distinct seen.shown_variant) as variants
        from seen
        semi join telling on seen.attribute = telling.attribute
        group by seen.attribute, seen.user_id
        having count(distinct seen.value) > 1
    ) as by_user
    group by all
)

select
    by_value.attribute,
    by_value.value,
    by_value.variant,
    by_value.value_users::bigint as users,
    by_value.first_seen,
    by_value.last_seen
from by_value
semi join telling on by_value.attribute = telling.attribute
anti join movers
    on by_value.attribute = movers.attribute and movers.movers >= 20 + 10 * movers.crossers
where by_value.value_users > 1
qualify
    row_number() over (
        partition by by_value.attribute order by by_value.value_users desc, by_value.value asc
    ) <= 500
