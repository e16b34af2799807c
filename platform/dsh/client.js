// What DSH loads in the browser. It serves one file a plugin, so the card's modules come from the
// plugin's own route.

window.__ModuleLoader__.load({
  id: 'dsh-searxng-bootstrap',
  factory(require) {
    const NAMESPACE = 'searxng-bootstrap';
    const React = require('react');
    const load = (/** @type {string} */ name) => import(`/searxng-bootstrap/card/${name}.js`);

    /** @param {Browser} ctx */
    function apply(ctx) {
      const loadCard = async () => {
        const [kit, { en }, { zh }] = await Promise.all([load('kit'), load('en'), load('zh')]);
        ctx.effect(() => ctx.locale.register(NAMESPACE, { en, zh }));
        kit.adopt(React, require('@deepseek-ai/dsh-client-ui-primitives'), ctx.locale.bind(NAMESPACE));
        return { default: (await load('card')).Card };
      };
      const Card = React.lazy(() => loadCard().catch((cause) => ({ default: () => `SearXNG: ${cause}` })));
      const Page = (/** @type {object} */ props) => React.createElement(React.Suspense, null, React.createElement(Card, props));

      // A slot that this release of DSH lacks is waited for in vain, which does no harm.
      const slots = [
        { name: 'settings.section', id: NAMESPACE, order: 16, label: () => 'SearXNG' },
        { name: 'plugins.bundle.config', key: 'dsh-searxng-bootstrap' },
      ];
      for (const slot of slots) ctx.slots.inject(slot.name, () => ctx.slots.register({ ...slot, locale: NAMESPACE }, Page));
    }
    return { inject: ['slots', 'locale'], apply };
  },
});
