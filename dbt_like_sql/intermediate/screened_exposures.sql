-- The exposures, as `exclude`, `where`, `activation` and the users' attributes leave them.
select * from {{ ref('exposures') }}
where
    outcome <> 'enrolled'
    or experiment not in (select rules.experiment from {{ ref('screening_rules') }} as rules)
union all by name
select * from {{ ref('screenings') }}
union all by name
select
    *,
    'enrolled' as outcome
from {{ ref('first_activations') }}
