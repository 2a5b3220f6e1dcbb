{# A multivariate test's pattern, from its factor columns or else from `variant`. #}
{% macro pattern(factors) -%}
    {%- for factor, levels in factors.items() -%}
        list_filter(
            [coalesce({{ attribute(factor) }}, if(
                len(string_split(clicks.variant, '/')) = {{ factors | length }},
                split_part(clicks.variant, '/', {{ loop.index }}),
                null
            ))],
            lambda level: level in {{ levels | literals }}
        )[1]
        {%- if not loop.last %} || '/' || {% endif -%}
    {%- endfor -%}
{%- endmacro %}

{% macro variant_shown() -%}
    case
        {% for experiment in experiments if experiment.factors -%}
        when clicks.experiment = {{ experiment.name | literal }} then {{ pattern(experiment.factors) }}
        {% else -%}
        when false then null
        {% endfor -%}
        else clicks.variant
    end
{%- endmacro %}

{% macro segment_values() -%}
    case
        {% for experiment in experiments if experiment.segments -%}
        when clicks.experiment = {{ experiment.name | literal }} then to_json([
            {%- for segment in experiment.segments %}{{ attribute(segment) }}, {% endfor -%}
        ])::varchar
        {% else -%}
        when false then null::varchar
        {% endfor -%}
    end
{%- endmacro %}
