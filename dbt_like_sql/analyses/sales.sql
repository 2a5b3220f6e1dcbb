-- One row a conversion, with whether it is of the chosen events, or a refund to take off them.
-- A refund to which the condition cannot be put goes with its user's latest order.
-- sqlfluff:templater:jinja:context:own_refunds:["refund"]
-- sqlfluff:templater:jinja:context:reading:reading_1
-- sqlfluff:templater:jinja:context:less_refunds:True
-- sqlfluff:templater:jinja:context:names_a_cart:false
with named as (
    select
        *,
        if(
            _is_refund,
            list_contains({{ own_refunds | literals }}::varchar[], event)
            or {{ 'not ' ~ names_a_cart if less_refunds else 'false' }},
            {{ 'event in ' ~ event | literals if event else 'true' }}
        ) as _is_named,
        {{ '_readings.%s.matches' % reading if reading else 'true' }} as _matches
    from {{ ref('conversions') }}
)

select
    * exclude (_is_named, _matches),
    coalesce(_is_named and (
        _matches
        {%- if reading and less_refunds %}
            or _readings.{{ reading }}.is_undecided
            and last_value(if(_is_named and not _is_refund, _matches, null) ignore nulls)
                over (partition by user_id order by timestamp, _is_refund, _matches)
        {%- endif %}
    ), false) as _is_sale
from named
